/* One file, since each control plane costs an API server. Each topic builds on what the one before has left. */
import './snapshots/restoring';
import './snapshots/cloning';
import './snapshots/transferring';
import './snapshots/planning';
