import { addLostState } from '../support/saved-state';
import { planned } from './calls';
import { PEOPLE, subjectOf, type World } from './world';

/** A lost installation had an organisation with a project. Half the time, a tenant here has the organisation's name. */
async function recover(world: World) {
  const organisation = (world.roll(2) === 0 && world.pick(world.state.tenants)) || world.name('tn');
  const project = world.name('tn');
  const from = await addLostState(world.platform.kube, world.store, {
    organisation,
    project,
    owner: subjectOf(world.pick(PEOPLE)),
  });
  return planned(world, 'admin', 'POST', '/recovery', { from }, async ({ left }) => {
    if (left.length === 0) world.parents.set(project, organisation);
  });
}

export const RECOVERY = { 'recover a lost state': [1, recover] };
