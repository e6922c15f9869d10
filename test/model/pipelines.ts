import { apiAs, cp } from '../support/api';
import { planned } from './calls';
import { ROLES } from './observe';
import type { World } from './world';

/** A job of the pipeline's repository, or with `repository_id` of another. */
async function signIn(world: World, { tenant, name }, claims = {}) {
  const idToken = await world.issuer.sign(world.platform.url, claims);
  return apiAs(world.platform.url).post('/sign-in/pipeline', { tenant, name, idToken });
}

/** The tenants whose control planes a token may list, as the API server judges it. */
async function reachOf(world: World, token: string) {
  const statusIn = async (tenant) => (await apiAs(world.platform.url, token).get(cp(tenant))).status;
  const statuses = await Promise.all(world.state.tenants.map(statusIn));
  return world.state.tenants.filter((_, index) => statuses[index] === 200).join();
}

function below(world: World, top: string) {
  const isBelow = (tenant) => tenant === top || (world.parents.has(tenant) && isBelow(world.parents.get(tenant)));
  return world.state.tenants.filter(isBelow).join();
}

const living = (world: World) => world.pipelines.filter(({ tenant }) => world.state.tenants.includes(tenant));

/** Each with its weight. */
export const PIPELINES = {
  'add a pipeline': [
    2,
    (world: World) => {
      const [tenant, name] = [world.pick(world.state.tenants), world.name('pl')];
      const body = { name, role: world.pick(ROLES), issuer: world.issuer.url, claims: { repository_id: '123456' } };
      const added = async () => void world.pipelines.push({ tenant, name });
      return planned(world, world.someone('owner', tenant), 'POST', `/tenants/${tenant}/pipelines`, body, added);
    },
  ],
  'run a job': [
    2,
    (world: World) => {
      const pipeline = world.pick(living(world));
      return (
        pipeline && {
          label: `a job: sign in as ${pipeline.tenant}/${pipeline.name}`,
          async act() {
            if ((await signIn(world, pipeline, { repository_id: '9' })).status < 400)
              world.fail('A stranger signed in.');
            const { body, text } = await signIn(world, pipeline);
            pipeline.token = body.token ?? world.fail(`The job was refused: ${text}`);
            const reach = below(world, pipeline.tenant);
            await world.until(
              `the job to reach just ${reach}`,
              async () => (await reachOf(world, body.token)) === reach,
            );
          },
        }
      );
    },
  ],
  'remove a pipeline': [
    1,
    (world: World) => {
      const pipeline = world.pick(living(world));
      if (!pipeline) return;
      const path = `/tenants/${pipeline.tenant}/pipelines/${pipeline.name}`;
      return planned(world, world.someone('owner', pipeline.tenant), 'DELETE', path, undefined, async () => {
        world.pipelines = world.pipelines.filter((each) => each !== pipeline);
        if ((await signIn(world, pipeline)).status < 400) world.fail('A job signed in after the removal.');
        await world.until(
          'its token to reach nothing',
          async () => !pipeline.token || !(await reachOf(world, pipeline.token)),
        );
      });
    },
  ],
};
