import type { Resources } from '@/lib/controllers/programs';
import type { Colour, Link } from '@/lib/links/link';
import type { NamingProfile } from '@/lib/schemas/enums';
import type { InheritanceOptions } from '@/lib/tenants/forest';

/** How kplane is installed in one management cluster, for what the cluster does not show. */
export interface ClusterConfig extends InheritanceOptions {
  /** What people call this management cluster. */
  name?: string;
  colour?: Colour;
  /** The other Planedecks, whose pages may read the lists with a browser's login. */
  link?: Link[];
  naming?: NamingProfile;
  namespacePrefix?: string;
  sharedApiUrl?: string;
  externalApiUrl?: string;
  /** Further origins that live checks and the explorer may connect to. */
  allowOrigin?: string[];
  /** PEM certificates that they trust, beside the system's. */
  tenantCa?: string;
  /** API groups whose CRDs the platform installs in every control plane. */
  systemGroup?: string[];
  /** How many seconds one request of Explore may spend inside a control plane. */
  exploreTimeout?: number;
  /** `on` gives the operator's kubeconfig to editors and owners. Otherwise only platform admins get it. */
  sharedKubeconfig?: 'on' | 'off';
  /** An admin accepts that roles which can write are given although the admission webhook is off. */
  withoutWebhook?: boolean;
  /** Under impersonation, the start of the names of all who sign in. They cannot use kubectl under those names. */
  impersonationPrefix?: string;
  /** As PEM: the CA of the public URL's certificate, if the system does not trust that. */
  publicCa?: string;
  /** Anyone in one of these groups may make one organisation, with this quota. */
  selfServiceGroup?: string[];
  selfServiceQuota?: number;
  /** Where people who have no tenant, or need more quota, are sent. */
  helpUrl?: string;
  /** A folder, or `s3://BUCKET/PREFIX`. Without one, snapshots are off. */
  snapshotStore?: string;
  /** age identities. The first encrypts, and any of them decrypts. */
  snapshotKey?: string[];
  /** The bytes of snapshots that an organisation may store, unless a platform admin has set its own limit. */
  snapshotLimit?: number;
  /** For how many seconds the store keeps activity. */
  activityRetention?: number;
  /** For the sandbox, which takes snapshots without waiting for its key to be downloaded. */
  makesSnapshotKey?: boolean;
  /** The origin at which the controllers' pods reach the proxy. Without one, no controllers run. */
  controllersUrl?: string;
  /** Where `controllersUrl` is among these, the pods meet the public certificate and not Planedeck's own. */
  publicUrls?: string[];
  /** The OIDC issuers whose jobs may sign in as tenants' pipelines. */
  pipelineIssuer?: string[];
  /** The URL of a dashboard that listens on loopback alone. Without a public URL, a job's token must be for this one. */
  listeningAt?: string;
  /** Repositories, without a tag. */
  controllerManagerImage?: string;
  schedulerImage?: string;
  controllersResources?: Resources;
  /** How many control planes may have controllers awake, where the machine sets a limit. */
  controllersAtOnce?: number;
}
