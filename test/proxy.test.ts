/* One file, since each control plane costs an API server. The slower topics are in long/proxy.test.ts. */
import './proxy/using';
import './proxy/isolation';
import './proxy/discovery';
import './proxy/client';
import './proxy/freezing';
import './proxy/expiring';
import './proxy/ending';
