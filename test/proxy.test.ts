/* One file, since each control plane costs an API server. Any topic runs alone, as with `-t view`. */
// First, since it expects that no request has been counted yet.
import './proxy/counting';
import './proxy/using';
import './proxy/isolation';
import './proxy/discovery';
import './proxy/client';
import './proxy/client-logins';
import './proxy/measuring';
import './proxy/limits';
import './proxy/freezing';
import './proxy/expiring';
import './proxy/ending';
import './proxy/records';
import './proxy/client-commands';
import './proxy/client-network';
