/* One file, since each control plane costs an API server. Any topic runs alone, as with `-t objects`. */
import './explore/shared-server';
import './explore/inside';
