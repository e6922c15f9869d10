import { RecentActivity } from '../activity/recent';
import { Auditor } from '../audit/auditor';
import { ClaimKeeper } from '../claims/keeper';
import { Actors } from '../cluster/actor';
import { Cluster } from '../cluster/cluster';
import type { Feature } from '../cluster/manager';
import { ControlPlaneTable } from '../control-planes/list';
import { ManagedEndpoints } from '../endpoints/managed-endpoints';
import { MigrationFollower } from '../migration/follow';
import { Installation } from '../status/installation';
import { Tenants } from '../tenants/tenants';

/** What runs on a management cluster. Each adds its own watches and loops, and the features that it builds on. */
export const FEATURES: Feature<unknown>[] = [
  Cluster,
  Actors,
  ControlPlaneTable,
  ClaimKeeper,
  ManagedEndpoints,
  Auditor,
  Tenants,
  RecentActivity,
  Installation,
  MigrationFollower,
];
