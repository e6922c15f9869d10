import type { PatchEffect } from '../blueprints/api';
import type { PendingDeletion } from '../control-planes/deletion';
import type { Names } from '../control-planes/names';
import type { Verification } from '../control-planes/trust';
import type { ResolvedUrl, UrlKind } from '../endpoints/urls';
import type { FleetPage } from '../fleet/query';
import type { FleetRow } from '../fleet/row';
import type { FleetSummary } from '../fleet/summary';
import type { Problem } from '../guards/problem';
import type { MigrationNotice } from '../migration/views';
import type { Naming } from '../names/operator';
import type { Explanation } from '../operator/explain';
import type { Condition, SecretReference } from '../schemas/common';
import type { EffectivePolicy } from '../schemas/control-plane';
import type { Scope } from '../schemas/crd';
import type { Registration } from '../schemas/kplane';
import type { Denials, List } from '../schemas/replies';

export interface FleetResponse extends FleetPage {
  /** The watch behind these rows is broken, so they may be out of date. */
  stale: boolean;
  /** The user may list control planes nowhere, which is not the same as there being none. */
  forbidden: boolean;
}

export interface Overview extends FleetSummary {
  /** Those under `byTenant` that are in the tenant tree, and not plain namespaces. */
  tenants: string[];
  forbidden: boolean;
}

export interface NamePreview extends Names {
  problems: Problem[];
  /** False where the caller may not create, and so is not told of collisions. */
  collisionsChecked: boolean;
  suggestedName?: string;
  naming: Naming;
  deletionPolicy: EffectivePolicy;
  yaml: string;
  /** What each of the blueprint's patches did. */
  patches: PatchEffect[];
}

export interface ControlPlaneDetail extends FleetRow {
  uid: string;
  resourceVersion: string;
  conditions: Condition[];
  /** Set when the conditions are missing or out of date, with what may be the cause. */
  unreported?: Explanation;
  names: Names;
  holdsClaim: boolean;
  /** Null where the user may not read Endpoints. */
  endpoints: Partial<Record<UrlKind, ResolvedUrl>> | null;
  endpointName?: string;
  deletionPolicy: EffectivePolicy;
  deletion?: PendingDeletion;
  problems: Problem[];
  deleteProblems: Problem[];
  denied: Denials<
    'edit' | 'delete' | 'kubeconfig' | 'rotate' | 'addRegistration' | 'editRegistration' | 'removeRegistration'
  >;
  yaml: string;
}

export interface KubeconfigInfo {
  context: string;
  server: string;
  expiresAt: string | null;
  /** What becomes of the server's certificate with this file. */
  verification: Verification;
}

export interface RegistrationView extends Pick<
  Registration['spec'],
  'mode' | 'services' | 'endpointRef' | 'kubeconfigSecretRef'
> {
  name: string;
  resourceVersion: string;
  ready: boolean;
  reason: string;
  resolvedEndpoint?: string;
  resolvedSecret?: SecretReference;
  problems: Problem[];
}

export interface NamespaceList extends List<string> {
  total: number;
}

export interface Session {
  user: string;
  platformAdmin: boolean;
  cluster: string;
  readOnly: boolean;
  /** Null while kplane's CRDs are absent. */
  scope: Scope | null;
  stale: boolean;
  /** Features that are off because an API or a permission is missing. Only platform admins are told. */
  limitations: string[];
  /** No admission webhook is registered, so kubectl bypasses the guards. Only platform admins are told. */
  unguarded: boolean;
  denied: Denials<'create'>;
  /** The unfinished migration, if there is one. Only platform admins are told of a move. */
  migration: MigrationNotice | null;
}

export interface SignInOptions {
  /** The sandbox's users. */
  users: { name: string; description: string }[];
  singleSignOn: boolean;
}
