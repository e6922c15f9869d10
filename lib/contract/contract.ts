import type { Follows } from '../fleet/notices';
import { namedObject } from '../named-object';
import { errorBodySchema } from '../problems/api';
import { ACCESS_CALLS } from './access';
import { ADDON_CALLS } from './addons';
import { BLUEPRINT_CALLS } from './blueprints';
import { BULK_CALLS, JOB_CALLS } from './jobs';
import type { Call, Calls } from './call';
import { CLASS_CALLS } from './classes';
import { CONTROL_PLANE_CALLS } from './control-planes';
import { EXPLORE_CALLS } from './explore';
import { FINDING_CALLS } from './findings';
import { FLEET_CALLS } from './fleet';
import { MIGRATION_CALLS } from './migrations';
import { PIPELINE_CALLS } from './pipelines';
import { RECOVERY_CALLS } from './recovery';
import { ROUTING_CALLS } from './routing';
import { SESSION_CALLS } from './session';
import { SNAPSHOT_CALLS } from './snapshots';
import { STORE_CALLS } from './store';
import { TENANT_CALLS } from './tenants';
import { USAGE_CALLS } from './usage';

/** The calls by topic. A topic is a tag of the OpenAPI document. */
export const TOPICS = {
  Session: SESSION_CALLS,
  Fleet: FLEET_CALLS,
  'Control planes': CONTROL_PLANE_CALLS,
  'Many at once': BULK_CALLS,
  Access: ACCESS_CALLS,
  Snapshots: SNAPSHOT_CALLS,
  'Snapshot store': STORE_CALLS,
  Jobs: JOB_CALLS,
  Explore: EXPLORE_CALLS,
  Routing: ROUTING_CALLS,
  Findings: FINDING_CALLS,
  Tenants: TENANT_CALLS,
  Pipelines: PIPELINE_CALLS,
  Usage: USAGE_CALLS,
  Classes: CLASS_CALLS,
  'Add-ons': ADDON_CALLS,
  Blueprints: BLUEPRINT_CALLS,
  Migrations: MIGRATION_CALLS,
  Recovery: RECOVERY_CALLS,
} satisfies Record<string, Calls>;

/** Turns a union of tables into the one table that has the entries of them all. */
type Merged<Tables> = (Tables extends unknown ? (table: Tables) => void : never) extends (all: infer All) => void
  ? All
  : never;

export type Contract = Merged<(typeof TOPICS)[keyof typeof TOPICS]>;
export type OperationId = keyof Contract;

/** Every call of the API, by operation id. */
export const CONTRACT = Object.assign({}, ...Object.values(TOPICS)) as Contract;

/** The body of every failure. A call's `refusal` may stand beside `error`. */
export const errorReply = namedObject('ErrorReply', { error: errorBodySchema });

/** The browser is given this, and so needs none of the table's schemas. */
export const FOLLOWS: Record<string, Follows> = Object.fromEntries(
  Object.values<Call>(CONTRACT).flatMap(({ route, follows }) => (follows ? [[route, follows]] : [])),
);
