import type { z } from 'zod';
import { writeEvents } from '@/lib/activity/changes';
import type { RegistrationView } from '@/lib/control-planes/api';
import type { registrationCreate, registrationEdit } from '@/lib/control-planes/requests';
import { serviceState } from '@/lib/control-planes/service-states';
import { AppError } from '@/lib/errors';
import { guard } from '@/lib/guards/guard';
import { problem, type Problem } from '@/lib/guards/problem';
import { manifestYaml } from '@/lib/kube/manifest';
import { compareText, keyOf, type Ref } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import { isOwnedBy, readyCondition, targetOf } from '@/lib/schemas/control-plane';
import { REGISTRATIONS } from '@/lib/schemas/kinds';
import type { Registration } from '@/lib/schemas/kplane';
import type { List, Written } from '@/lib/schemas/replies';
import type { Context, WriteContext, ReadContext } from '../cluster/cluster';
import { findControlPlane } from '../cluster/find';
import { enforce, patchGuarded, revisionOf } from '../cluster/guarded';
import type { DryRun } from '../kube/client';
import { mapAtOnce } from '../process/timing';

const READS_AT_ONCE = 4;

type Address = Ref & { registration: string };

export async function listRegistrations({ cluster, actor }: Context, at: Ref): Promise<List<RegistrationView>> {
  const opened = await cluster.open(actor, permission('list', REGISTRATIONS, { namespace: at.namespace }));
  const items = await mapAtOnce(READS_AT_ONCE, opened.fleet.registrationsOf(at), (each) => viewOf(opened, each));
  return { items: items.sort((a, b) => compareText(a.name, b.name)) };
}

export async function createRegistration(
  { cluster, actor }: Context,
  at: Ref,
  { name, ...spec }: z.infer<typeof registrationCreate>,
  options: DryRun,
): Promise<Written<RegistrationView>> {
  const { namespace } = at;
  const opened = await cluster.open(actor, permission('create', REGISTRATIONS, { namespace }), { write: true });
  const { fleet } = opened;
  await findControlPlane(opened, at);
  const object: Registration = {
    metadata: { namespace, name },
    spec: { controlPlaneRef: { name: at.name }, ...spec },
  };
  enforce({ action: 'create', object }, fleet);
  const created = await actor.client.create(REGISTRATIONS, object, options);
  if (!options.dryRun) actor.record(...writeEvents(REGISTRATIONS, undefined, created));
  return writtenView(opened, created);
}

export async function editRegistration(
  { cluster, actor }: Context,
  at: Address,
  { resourceVersion, revision, ...spec }: z.infer<typeof registrationEdit>,
  { dryRun }: DryRun,
): Promise<Written<RegistrationView>> {
  const opened = await cluster.open(actor, permission('patch', REGISTRATIONS, refIn(at)), { write: true });
  const edit = {
    resource: REGISTRATIONS,
    read: () => read(opened, at),
    patch: { spec },
    resourceVersion,
    revision,
    dryRun,
  };
  const { previous, object } = await patchGuarded(opened, edit);
  if (!dryRun) actor.record(...writeEvents(REGISTRATIONS, previous, object));
  return writtenView(opened, object);
}

export async function deleteRegistration({ cluster, actor }: Context, at: Address): Promise<Ref> {
  const opened = await cluster.open(actor, permission('delete', REGISTRATIONS, refIn(at)), { write: true });
  const registration = await read(opened, at);
  await actor.client.delete(REGISTRATIONS, { ...refIn(at), uid: registration.metadata.uid });
  actor.record(...writeEvents(REGISTRATIONS, registration, undefined));
  return refIn(at);
}

function refIn({ namespace, registration }: Address): Ref {
  return { namespace, name: registration };
}

async function read(opened: WriteContext, at: Address): Promise<Registration> {
  const found = await opened.read(REGISTRATIONS, refIn(at));
  if (found?.spec.controlPlaneRef.name === at.name) return found;
  throw new AppError('NotFound', `"${at.name}" has no Registration named "${at.registration}".`);
}

/** For a Secret that the guards let it name. Of any other, the user may not even learn whether it exists. */
async function secretProblems({ services }: ReadContext, { metadata, spec }: Registration): Promise<Problem[]> {
  const { name, namespace = metadata.namespace } = spec.kubeconfigSecretRef ?? {};
  if (!name || !(await services.operator.lacksSecret({ namespace, name }))) return [];
  const message = `There is no Secret ${keyOf({ namespace, name })}, so whatever acts on this Registration has no kubeconfig. Create it, or leave the Secret out.`;
  return [{ ...problem('NotFound', 'kubeconfigSecretRef', message), blocking: false }];
}

async function viewOf(opened: ReadContext, registration: Registration): Promise<RegistrationView> {
  const { metadata, spec, status } = registration;
  const problems = opened.judge((all) => guard({ action: 'inspect', object: registration }, all));
  if (!problems.some(({ code }) => code === 'CrossNamespaceSecretRef'))
    problems.push(...(await secretProblems(opened, registration)));
  const target = opened.fleet.controlPlanes.get(targetOf(registration));
  const controllers = target
    ? opened.services.controllers.viewOf(target, spec.services?.includes('Controllers') ? 'Controllers' : 'Scheduler')
    : ({ state: 'Off', reason: 'Its control plane does not exist.' } as const);
  return {
    name: metadata.name,
    resourceVersion: metadata.resourceVersion ?? '',
    revision: revisionOf(registration),
    owned: isOwnedBy(registration, targetOf(registration)),
    mode: spec.mode,
    services: spec.services,
    endpointRef: spec.endpointRef,
    kubeconfigSecretRef: spec.kubeconfigSecretRef,
    ready: status?.ready ?? false,
    serviceStates: [...new Set(spec.services)].map((service) => serviceState(service, controllers)),
    reason: readyCondition(registration)?.reason ?? 'AwaitingOperator',
    resolvedEndpoint: status?.resolvedEndpoint,
    resolvedSecret: status?.resolvedKubeconfigSecretRef,
    problems,
  };
}

async function writtenView(opened: WriteContext, registration: Registration): Promise<Written<RegistrationView>> {
  return { ...(await viewOf(opened, registration)), manifest: manifestYaml(registration) };
}
