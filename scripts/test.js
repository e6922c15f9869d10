import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { ensureBrowser } from './browser.js';
import { ensureBuild, ROOT } from './setup.js';

/** Side by side, since the tests against Kubernetes spend much of their time waiting. */
const LANES = [
  ['vitest run --project=integration'],
  [
    'prettier --check .',
    'eslint --max-warnings=0 .',
    'depcruise --output-type=err-long app components lib server',
    'tsc',
    'vitest run --project=unit',
    'playwright test --grep-invert=@slow|@pages',
  ],
];

/**
 * Runs a command, and prints its output in one piece when it ends.
 * @param {string} command
 * @returns {Promise<{ command: string, passed: boolean, output: string }>}
 */
async function check(command) {
  const began = Date.now();
  console.log(`Started: ${command}`);
  const [program = '', ...args] = command.split(' ');
  const child = spawn(join(ROOT, 'node_modules', '.bin', program), args, { cwd: ROOT });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const passed = (await once(child, 'close'))[0] === 0;
  console.log(
    `${passed ? output : ''}${passed ? 'Passed' : 'Failed'} in ${Math.round((Date.now() - began) / 1000)} s: ${command}`,
  );
  return { command, passed, output };
}

await ensureBuild();
process.env.PLANEDECK_BROWSER = await ensureBrowser();
// The tests start dozens of API servers, which spend much of that time collecting garbage.
process.env.GOGC ??= '300';

const results = await Promise.all(
  LANES.map(async (commands) => {
    const ofLane = [];
    for (const command of commands) ofLane.push(await check(command));
    return ofLane;
  }),
);
// Last, where they are seen.
for (const { command, output } of results.flat().filter(({ passed }) => !passed)) {
  console.error(`\n${output}\nFailed: ${command}`);
  process.exitCode = 1;
}
