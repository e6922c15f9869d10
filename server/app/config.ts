import type { WebhookConfig } from '../admission/server';
import type { ClusterConfig } from '../cluster/config';
import type { SignInConfig } from '../sign-in/config';

/** Validated once, by the CLI. */
export interface Config extends ClusterConfig, SignInConfig {
  publicUrls: string[];
  host: string;
  port: number;
  trustedProxies: number;
  readOnly: boolean;
  webhook?: WebhookConfig;
  metricsPort?: number;
  logRequests?: boolean;
}
