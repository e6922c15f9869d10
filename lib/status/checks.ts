import { heldByMembers, type ReportedUsage } from '../access/usage';
import { VOUCH_WEBHOOK } from '../admission/vouching';
import { compareText, keyOf, type Ref } from '../kube/object';
import type { Naming } from '../names/api';
import { plural } from '../numbers';
import type { Unlinked } from '../relink/api';
import { CAUSES, isPressing } from '../relink/words';
import { MIGRATION_CAUSE, type Cause } from '../routing/causes';
import type { Scope } from '../schemas/scope';
import type { CrdState } from '../schemas/crd';
import { STATE_NAMESPACE } from '../state';
import { listSome } from '../text';
import { failing, ok, someLines, warning, type Check, type Outcome } from './api';

export type WebhookState = 'on' | 'fails-open' | 'off' | 'unknown';

export interface WebhookProbe {
  outcome: 'refused' | 'admitted' | 'failed' | 'unvouched' | 'untried';
  detail?: string;
}

/** What was found of an installation. */
export interface Observed {
  connection: { name: string; server: string; version?: string; fault?: string; stale: boolean };
  /** By kind. Undefined for one that is not installed. */
  scopes: Record<string, Scope | undefined>;
  /** A migration has stopped the operator, and may have taken the CRDs away for the moment. */
  isMigrating?: boolean;
  ownCrds: OwnCrdStates;
  /** Why the operator does not run, or `unknown` if its Lease cannot be read. */
  operator: Cause | 'running' | 'unknown';
  naming: Naming & { source: 'flag' | 'fleet' | 'default'; contradicted: number };
  permissions: { user: string; missing: string[]; vital: boolean };
  webhook: { state: WebhookState; probe?: WebhookProbe };
  /** The issuer, where single sign-on is set up. */
  provider?: { issuer: string; reachable: boolean };
}

const GRANT = 'Grant the permissions that are missing.';

export function checksOf(observed: Observed): Check[] {
  const { provider } = observed;
  const migrating = observed.isMigrating
    ? warning('A migration is unfinished, and manages this until it ends.', MIGRATION_CAUSE.fix)
    : undefined;
  return [
    connectionCheck(observed.connection),
    { id: 'crds', title: "kplane's CRDs", ...(migrating ?? crds(observed.scopes)) },
    { id: 'own-crds', title: "Planedeck's CRDs", ...ownCrds(observed.ownCrds) },
    { id: 'operator', title: 'Operator', ...(migrating ?? operator(observed.operator)) },
    { id: 'naming', title: 'Naming profile', ...naming(observed.naming) },
    { id: 'permissions', title: 'Permissions', ...permissions(observed.permissions) },
    { id: 'guards', title: 'Guards', ...guards(observed.webhook) },
    ...(provider ? [{ id: 'sign-in' as const, title: 'Single sign-on', ...signIn(provider) }] : []),
  ];
}

export function connectionCheck({ name, server, version, fault, stale }: Observed['connection']): Check {
  const reached = `${name} at ${server} runs Kubernetes ${version}.`;
  const outcome = fault
    ? failing(fault, `Check that ${server} is running, and can be reached from here.`)
    : stale
      ? warning(
          `${reached} A watch on it is broken, so what is shown may be stale.`,
          'It recovers by itself. The log has the cause.',
        )
      : ok(reached);
  return { id: 'connection', title: 'Connection', ...outcome };
}

function namesWith<T>(all: Record<string, T>, wanted: T): string {
  return Object.keys(all)
    .filter((name) => all[name] === wanted)
    .join(', ');
}

function crds(scopes: Observed['scopes']): Outcome {
  const kindsIn = (scope: Scope | undefined): string => namesWith(scopes, scope);
  if (kindsIn(undefined)) return failing(`Not installed: ${kindsIn(undefined)}.`, 'Run "planedeck install".');
  if (!kindsIn('Cluster')) return ok(`Namespaced: ${kindsIn('Namespaced')}.`);
  return warning(
    `Cluster-scoped: ${kindsIn('Cluster')}.`,
    'Migrate them, on the Migrations page or with "planedeck migrate".',
  );
}

function operator(found: Observed['operator']): Outcome {
  if (found === 'running') return ok('It holds its Lease, and is renewing it.');
  if (found === 'unknown') return warning('Its Lease cannot be read.', GRANT);
  return failing(found.message, found.fix);
}

function naming({ profile, prefix, source, contradicted }: Observed['naming']): Outcome {
  const why = { flag: 'as --naming says', fleet: 'as the control planes show', default: 'the default' }[source];
  const summary = `"${profile}", ${why}, with the prefix "${prefix}".`;
  if (contradicted === 0) return ok(summary);
  return warning(
    `${summary} It does not give the management namespace that ${contradicted} of them report, so a preview may be wrong.`,
    "Set --naming and --namespace-prefix to match kplane's operator.",
  );
}

function permissions({ user, missing, vital }: Observed['permissions']): Outcome {
  if (missing.length === 0) return ok(`${user} has every permission that Planedeck uses.`);
  const remedy =
    'Run "planedeck install", and bind planedeck-service across the cluster and planedeck-state in planedeck-system.';
  const outcome = vital
    ? failing(`${user} lacks permissions without which nothing can be changed safely.`, remedy)
    : warning(`${user} lacks permissions, so some features are off.`, remedy);
  return { ...outcome, details: missing };
}

export const UNGUARDED = {
  summary:
    "The admission webhook is off, so kubectl and GitOps bypass the guards: a tenant can name another's cluster path, and destroy its data.",
  remedy: "Install the Helm chart with webhook.enabled, or register Planedeck's --webhook-port yourself.",
};

function guards({ state, probe }: Observed['webhook']): Outcome {
  const repair =
    'Check that Planedeck serves --webhook-port, and that the API server can reach it and trusts its certificate.';
  if (state === 'off') return warning(UNGUARDED.summary, UNGUARDED.remedy);
  if (probe?.outcome === 'failed')
    return { ...failing('The webhook gives no verdict.', repair), details: [probe.detail ?? ''] };
  if (probe?.outcome === 'unvouched')
    return failing(
      'The webhook cannot tell that reviews come from the API server, so writes to control planes are refused.',
      `Upgrade the Helm release, or without Helm run "planedeck install". Either registers ${VOUCH_WEBHOOK}, which has to reach a replica of this release.`,
    );
  if (probe?.outcome === 'admitted') return failing('The API server let a forbidden dry run through.', repair);
  if (state === 'fails-open')
    return warning('While Planedeck is down, writes pass unchecked.', "Set the webhooks' failurePolicy to Fail.");
  if (probe?.outcome === 'refused')
    return ok('The webhook is on. It has just refused a dry run that the guards forbid.');
  if (state === 'on')
    return warning(
      'The webhook is registered, but could not be tried.',
      'Check again as a platform admin, with namespaced CRDs.',
    );
  return warning('Whether the webhook is registered cannot be read.', GRANT);
}

function signIn({ issuer, reachable }: NonNullable<Observed['provider']>): Outcome {
  return reachable
    ? ok(`The configuration of ${issuer} has been read.`)
    : failing(
        `The configuration of ${issuer} cannot be read.`,
        'Check --oidc-issuer and --oidc-ca. The log has the cause.',
      );
}

export function formatChecks(checks: Check[]): string {
  const indent = ' '.repeat(26);
  return checks
    .flatMap(({ level, title, summary, details = [], remedy }) => [
      `${level.padEnd(9)}${title.padEnd(17)}${summary}`,
      ...[...details, ...(remedy ? `Remedy: ${remedy}`.split('\n') : [])].map((line) => indent + line),
    ])
    .join('\n');
}

const INSTALL = 'Run "planedeck install --crds-only" from this release, as a cluster admin. It keeps every object.';

/** By the CRD's name. */
export type OwnCrdStates = Record<string, CrdState | 'unreadable'>;

function ownCrds(states: OwnCrdStates): Outcome {
  const those = (state: OwnCrdStates[string]): string => namesWith(states, state);
  const faults = [
    those('missing') && `Not installed, so their objects cannot be used: ${those('missing')}.`,
    those('outdated') && `Out of date, so objects with newer fields are refused: ${those('outdated')}.`,
  ].filter(Boolean);

  if (faults.length > 0) return warning(faults.join(' '), INSTALL);
  if (those('unreadable')) return warning(`Cannot be read, so may be out of date: ${those('unreadable')}.`, GRANT);
  const newer = those('newer') && `From a later release of Planedeck, and left as they are: ${those('newer')}.`;
  return ok(newer || 'They are up to date.');
}

const CONTROL_PLANES_SHOWN = 20;

/** It goes by the downloads on record and not by the flag, since copies outlast the setting that allowed them. */
export function sharedKubeconfigCheck(used: { controlPlane: Ref; usage: ReportedUsage }[], now: number): Check {
  const check = { id: 'shared-kubeconfig', title: 'Shared tokens' } as const;
  const lines = used.flatMap(({ controlPlane, usage }) => {
    if (usage.isUnknown) return `${keyOf(controlPlane)}: unknown, since its record cannot be read`;
    const holders = heldByMembers(usage, now).map(({ user }) => user);
    return holders.length > 0 ? `${keyOf(controlPlane)}: ${listSome(holders)}` : [];
  });
  if (lines.length === 0) return { ...check, ...ok('No member has downloaded a shared kubeconfig that still works.') };
  return {
    ...check,
    level: 'warning',
    summary: `Members ${used.some(({ usage }) => usage.isUnknown) ? 'may have' : 'have'} downloaded the shared kubeconfig of ${plural(lines.length, 'control plane')}. Its use is not logged, and it works even after they are removed.`,
    details: someLines(lines.sort(compareText), CONTROL_PLANES_SHOWN),
    remedy:
      'Run Planedeck without "--shared-kubeconfig on" (access.sharedKubeconfig in the chart). Each copy then expires with its token, as a rule within 24 hours. To end it now, use Rotate credentials on the Access tab of that control plane.',
  };
}

const SHOWN = 10;

/** Whether what Planedeck has stored can be read, and still fits the cluster. `unreadable` has kinds and names. */
export function recordsCheck(unlinked: Unlinked[], unreadable: string[]): Check {
  const check = { id: 'records', title: 'Records' } as const;
  if (unreadable.length > 0) {
    const lines = unreadable.map((name) => `${name} is unreadable`);
    return {
      ...check,
      level: 'failing',
      summary: `${plural(unreadable.length, 'record')} in ${STATE_NAMESPACE} cannot be read. Nothing that depends on such a record is changed or freed.`,
      details: someLines(lines, SHOWN),
      remedy:
        'If a later release wrote it, upgrade Planedeck. Otherwise restore it from a backup. Without a backup, delete it: a control plane then claims its path again, and "planedeck relink" rebuilds the record of tenants.',
    };
  }
  const causes = unlinked.map(({ name, cause }) => `${name}: ${CAUSES[cause]}`);
  const details = someLines(causes, SHOWN);
  const pressing = unlinked.filter(isPressing).length;
  const remedy = 'If they were restored, relink them, here or with "planedeck relink". If not, forget them.';
  if (pressing > 0) {
    const summary = `${plural(pressing, 'namespace')} no longer ${pressing === 1 ? 'fits' : 'fit'} the records, as after a restore. Quotas and members there are left as they are, and their paths stay closed.`;
    return { ...check, ...failing(summary, remedy), details };
  }
  if (unlinked.length === 0) return { ...check, ...ok('They can be read, and fit the cluster.') };
  return { ...check, ...ok('They can be read. Some are of namespaces that have gone.'), details, remedy };
}
