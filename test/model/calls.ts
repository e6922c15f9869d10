import { cp } from '../support/api';
import type { World } from './world';

export const withQuery = (path, query) => `${path}${path.includes('?') ? '&' : '?'}${query}`;
export const confirming = (path, plan) => withQuery(path, `confirm=${plan.confirmation}`);
export const at = ({ namespace, name }) => cp(namespace, name);

/** A call that takes `dryRun` and `confirm`. `follow` gets a successful reply. */
export function planned(world: World, person, method, path, body = undefined, follow = async () => undefined) {
  const api = world.as(person);
  return {
    label: `${person}: ${method} ${path} ${JSON.stringify(body) ?? ''}`,
    preview: () => api.call(method, withQuery(path, 'dryRun=true'), body),
    apply: (plan) => followed(api.call(method, confirming(path, plan), body), follow),
  };
}

export async function followed(pending, follow) {
  const reply = await pending;
  if (reply.status < 300) await follow(reply.body);
  return reply;
}

export const onPlane = (operation) => (world: World) => world.focus && operation(world, world.focus);
