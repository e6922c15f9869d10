import './many-servers.js';
import { ensureBuild, run } from './setup.js';

await ensureBuild();

// Other seeds each day, so that the nightly runs keep looking in new places. A failure names its seed.
const day = Math.floor(Date.now() / 86_400_000);
process.env.PLANEDECK_MODEL_SEEDS ??= [0, 1, 2, 3, 4].map((index) => day * 5 + index).join();
process.env.PLANEDECK_MODEL_OPERATIONS ??= '400';

run('vitest', ['run', '--project=integration', 'test/model.test.ts']);
