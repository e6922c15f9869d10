/* One file, since each control plane costs an API server. */
// First, since it expects that no request has been counted yet.
import '../proxy/counting';
import '../proxy/client-logins';
import '../proxy/measuring';
import '../proxy/limits';
import '../proxy/records';
import '../proxy/client-network';
import '../proxy/client-commands';
