import { CP } from '@/lib/contract/call';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import { AppError } from '@/lib/errors';
import { keyOf, refOf, type Ref } from '@/lib/kube/object';
import { listSome, shellWord } from '@/lib/text';
import { note } from '../output';
import { connectWith, notSignedIn, type Connection } from './connection';
import { find } from './control-planes';
import { Copy, failedOn } from './copy';
import { PAGE_SIZE } from './fleet-rows';
import { Saved, savedLogins } from './saved';
import { nameAmong, onThisServer, serverNamed } from './servers';

/** Splits what `--from` was given. A cluster's URL or host has colons of its own, and the rest never has. */
export function splitSource(given: string): { cluster?: string; within: string } {
  if (!given.includes(':') && given.split('/').length <= 2) return { within: given };
  const [, cluster, within] = /^(.+):([^:/]+(?:\/[^:/]+)?)$/.exec(given) ?? [];
  if (cluster && within) return { cluster, within };
  throw new AppError('Invalid', `--from must be NAME, NAMESPACE/NAME or CLUSTER:NAMESPACE/NAME, not "${given}".`);
}

/** The control plane that `--from` means. If it is in another cluster, `copy` brings it to `place`. */
export async function findSource(
  connection: Connection,
  place: Required<Ref>,
  given: string,
): Promise<{ controlPlane: ControlPlaneDetail; copy?: Copy }> {
  const { cluster: named, within } = splitSource(given);
  const server = named ? await serverNamed(named) : connection.server;
  if (server === connection.server) {
    const elsewhere = onThisServer() && ' To copy from another cluster, write CLUSTER:NAMESPACE/NAME.';
    const advice = `"planedeck list${onThisServer()}" shows yours.${elsewhere}`;
    return { controlPlane: await sourceNamed(connection, place.namespace, within, advice) };
  }

  const logins = await savedLogins();
  const cluster = nameAmong(logins, server);
  // A token that was given is the destination's, so the source is only ever asked with its own saved login.
  const login = await new Saved(server).login();
  if (!login) return failedOn(cluster)(notSignedIn(new Saved(server)));
  const there = connectWith(new Saved(server), login);
  const advice = `"planedeck list --server ${shellWord(cluster)}" shows yours.`;
  const controlPlane = await sourceNamed(there, place.namespace, within, advice).catch(failedOn(cluster));
  const to = { cluster: nameAmong(logins, connection.server), connection, place };
  note(`From ${keyOf(controlPlane)} on ${cluster} to ${keyOf(place)} on ${to.cluster}.`);
  return { controlPlane, copy: new Copy({ cluster, connection: there, place: controlPlane }, to) };
}

/** `NAMESPACE/NAME`, or `NAME` beside the new control plane, or else the only one of that name. `advice` is for when there is none. */
async function sourceNamed(
  connection: Connection,
  beside: string,
  given: string,
  advice: string,
): Promise<ControlPlaneDetail> {
  const { name, namespace } = refOf(given);
  const near = await find(connection, { namespace: namespace ?? beside, name });
  if (near) return near;
  const { items } = await connection.call('GET /control-planes', { query: { q: name, limit: PAGE_SIZE } });
  const [only, ...others] = items.filter((each) => !namespace && each.name === name);
  if (!only) throw new AppError('NotFound', `There is no control plane ${given} to copy. ${advice}`);
  if (others.length === 0) return connection.call(`GET ${CP}/{name}`, { params: only });
  throw new AppError('Invalid', `Say which to copy: ${listSome([only, ...others].map(keyOf))}.`);
}
