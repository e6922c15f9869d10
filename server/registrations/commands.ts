import type { z } from 'zod';
import { writeEvents } from '@/lib/activity/changes';
import type { RegistrationView } from '@/lib/control-planes/api';
import type { registrationCreate, registrationEdit } from '@/lib/control-planes/requests';
import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { guard } from '@/lib/guards/guard';
import { manifestYaml } from '@/lib/kube/manifest';
import { compareText, type Ref } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import { readyCondition } from '@/lib/schemas/control-plane';
import { REGISTRATIONS } from '@/lib/schemas/kinds';
import type { Registration } from '@/lib/schemas/kplane';
import type { List, Written } from '@/lib/schemas/replies';
import type { Context, Opened } from '../cluster/cluster';
import { findControlPlane } from '../cluster/find';
import { enforce, patchGuarded } from '../cluster/guarded';
import type { DryRun } from '../kube/client';

type Address = Ref & { registration: string };

export async function listRegistrations({ cluster, actor }: Context, at: Ref): Promise<List<RegistrationView>> {
  const { fleet } = await cluster.open(actor, permission('list', REGISTRATIONS, { namespace: at.namespace }));
  const items = fleet.registrationsOf(at).map((registration) => viewOf(registration, fleet));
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
  return writtenView(created, fleet);
}

export async function editRegistration(
  { cluster, actor }: Context,
  at: Address,
  { resourceVersion, ...spec }: z.infer<typeof registrationEdit>,
  { dryRun }: DryRun,
): Promise<Written<RegistrationView>> {
  const opened = await cluster.open(actor, permission('patch', REGISTRATIONS, refIn(at)), { write: true });
  const edit = { resource: REGISTRATIONS, read: () => read(opened, at), patch: { spec }, resourceVersion, dryRun };
  const { previous, object } = await patchGuarded(opened, edit);
  if (!dryRun) actor.record(...writeEvents(REGISTRATIONS, previous, object));
  return writtenView(object, opened.fleet);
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

async function read(opened: Opened, at: Address): Promise<Registration> {
  const found = await opened.read(REGISTRATIONS, refIn(at));
  if (found?.spec.controlPlaneRef.name === at.name) return found;
  throw new AppError('NotFound', `"${at.name}" has no Registration named "${at.registration}".`);
}

function viewOf(registration: Registration, fleet: Fleet): RegistrationView {
  const { metadata, spec, status } = registration;
  return {
    name: metadata.name,
    resourceVersion: metadata.resourceVersion ?? '',
    mode: spec.mode,
    services: spec.services,
    endpointRef: spec.endpointRef,
    kubeconfigSecretRef: spec.kubeconfigSecretRef,
    ready: status?.ready ?? false,
    reason: readyCondition(registration)?.reason ?? 'AwaitingOperator',
    resolvedEndpoint: status?.resolvedEndpoint,
    resolvedSecret: status?.resolvedKubeconfigSecretRef,
    problems: guard({ action: 'inspect', object: registration }, fleet),
  };
}

function writtenView(registration: Registration, fleet: Fleet): Written<RegistrationView> {
  return { ...viewOf(registration, fleet), manifest: manifestYaml(registration) };
}
