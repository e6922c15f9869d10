import { OPERATIONS, RIVALS, SEQUELS } from './operations';
import { World } from './world';

const BAG = Object.entries(OPERATIONS).flatMap(([name, [weight]]) => Array(weight).fill(name));

/** Takes a new sandbox through random operations, and rejects at the first broken promise. Resolves to their tally. */
export async function runModel(seed: number, operations: number) {
  const world = new World(seed);
  try {
    await world.start();
    for (let done = 0, last = ''; done < operations;) {
      const name = world.pick((world.roll(4) > 0 && SEQUELS[last]) || BAG);
      last = (await attempt(world, name, true)) ? name : '';
      if (last) done++;
    }
    return world.tally;
  } finally {
    world.issuer?.stop();
    await world.platform?.stop();
  }
}

/** Resolves to false if the operation had nothing to act on. */
async function attempt(world: World, name: string, mayBeInterrupted = false) {
  const { planes } = world.state;
  const current = planes.find(({ path }) => path === world.focus?.path);
  world.focus = current && (!mayBeInterrupted || world.roll(8) > 0) ? current : world.pick(planes);
  const operation = await OPERATIONS[name][1](world);
  if (!operation) return false;
  if (operation.act) {
    await world.step(operation.label, operation.act);
    world.count(`${name}: done`);
    return true;
  }

  let preview;
  await world.step(`Preview, ${operation.label}`, async () => void (preview = await operation.preview()));
  const { plan, blockers = [] } = preview.body;
  if (preview.status >= 300 || !plan || blockers.length > 0) {
    world.count(`${name}: refused`);
    return true;
  }
  const isDisturbed = mayBeInterrupted && world.roll(RIVALS[name] ? 2 : 6) === 0;
  if (isDisturbed) await attempt(world, world.pick(RIVALS[name] ?? BAG));
  await world.step(`Confirm, ${operation.label}`, async () => {
    const { status, body } = await operation.apply(plan);
    const isRefused = status >= 300;
    world.log.push(`${world.log.pop()} (${isRefused ? (body.error?.code ?? body.error) : 'done'})`);
    world.count(`${name}: ${isRefused ? 'refused' : 'done'}`);
    if (isRefused && !isDisturbed && !mayBeRefused(name, preview.body, body.error?.code))
      world.fail(`The preview passed, and then it was refused: ${JSON.stringify(body)}`);
    // A refusal must have changed nothing.
    return isRefused ? [] : plan.effects;
  });
  return true;
}

/** The preview has said so, or a plan may grow by itself. A frozen control plane's restore can be previewed on purpose. */
function mayBeRefused(name: string, preview, code?: string) {
  return (
    preview.lastOwner ||
    preview.targets?.length === 0 ||
    ['PlanChanged', 'Unavailable'].includes(code) ||
    (name === 'restore' && code === 'Frozen') ||
    name === 'cancel a restore'
  );
}
