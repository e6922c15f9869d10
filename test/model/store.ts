import { copyFileSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { newJobId } from '@/lib/snapshots/journal';
import { planned } from './calls';
import { personOf, ROLES } from './observe';
import { PEOPLE, type World } from './world';

/** A file turns up in the store with the contents of some tenant's snapshot, and an admin gives it to any tenant. */
function adopt(world: World) {
  const [source, path] = world.pick([...world.state.snapshots]) ?? [];
  const file =
    source && readdirSync(join(world.store, path)).find((name) => name.startsWith(source) && name.endsWith('.age'));
  const [id, namespace] = [newJobId(), world.pick(world.state.tenants)];
  if (!file || !namespace) return undefined;
  mkdirSync(join(world.store, 'elsewhere'), { recursive: true });
  copyFileSync(join(world.store, path, file), join(world.store, 'elsewhere', `${id}.jsonl.gz.age`));

  const operation = planned(world, 'admin', 'POST', `/stored-snapshots/${id}/adopt`, { namespace });
  return {
    ...operation,
    async apply(plan) {
      const reply = await operation.apply(plan);
      // Whoever can write in the tenant can read its snapshots, and the plan must have named each of them.
      const readers = PEOPLE.filter(
        (person) => world.state.roles.get(`${person} ${namespace}`) >= ROLES.indexOf('editor'),
      );
      const unnamed = readers.filter((person) => !plan.effects.some(({ who }) => who && personOf(who) === person));
      if (reply.status < 300 && unnamed.length > 0)
        world.fail(`Beyond the plan, ${unnamed} can now read the snapshot ${id}.`);
      return reply;
    },
  };
}

export const STORE = { 'adopt a snapshot': [1, adopt] };
