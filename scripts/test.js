import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { parseArgs } from 'node:util';
import { ensureBrowser } from './browser.js';
import './many-servers.js';
import { ensureDependencies, ROOT } from './setup.js';
import { skipSummary } from './skips.js';

/** TypeScript 7 takes a fifth of the time. Version 6 is installed too, for the tools that use it as a library. */
const TYPE_CHECK = 'node node_modules/@typescript/native/bin/tsc';

const { values: flags } = parseArgs({ options: { 'fail-on-skip': { type: 'boolean' } } });
const reports = mkdtempSync(join(tmpdir(), 'planedeck-reports-'));
/** @type {string[]} */
const failures = [];

/**
 * Runs a command, and prints its output in one piece: when it ends, or if it failed at the very end, where it is seen.
 * @param {string} command
 * @param {string[]} [more] further arguments, which are not printed
 * @returns {Promise<boolean>}
 */
async function check(command, more = []) {
  const began = Date.now();
  console.log(`Started: ${command}`);
  const [program = '', ...args] = command.split(' ');
  const PATH = [join(ROOT, 'node_modules', '.bin'), process.env.PATH].join(delimiter);
  const child = spawn(program, [...args, ...more], { cwd: ROOT, env: { ...process.env, PATH } });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const passed = (await once(child, 'close'))[0] === 0;
  const seconds = Math.round((Date.now() - began) / 1000);
  console.log(`${passed ? `${output}Passed` : 'Failed'} in ${seconds} s: ${command}`);
  if (!passed) failures.push(`${output}\nFailed: ${command}`);
  return passed;
}

/**
 * Resolves to the project's tests, or to none if it failed, since a failing hook makes its tests look skipped.
 * @param {string} project
 * @returns {Promise<{ fullName: string, status: string }[]>}
 */
async function vitest(project) {
  const report = join(reports, `${project}.json`);
  const more = ['--reporter=default', '--reporter=json', `--outputFile=${report}`];
  if (!(await check(`vitest run --project=${project}`, more))) return [];
  /** @type {{ testResults: { assertionResults: { fullName: string, status: string }[] }[] }} */
  const { testResults } = JSON.parse(readFileSync(report, 'utf8'));
  return testResults.flatMap(({ assertionResults }) => assertionResults);
}

await ensureDependencies();
process.env.PLANEDECK_BROWSER = await ensureBrowser({ light: true });

const built = check('node scripts/build.js');

/** @returns {Promise<void>} */
async function lint() {
  await check('prettier --check .');
  await check('depcruise --output-type=err-long app components lib server');
  // These read the types that the build generates.
  await built;
  await check('oxlint --deny-warnings');
  await check(TYPE_CHECK);
}

// These keep every core busy, and would delay each of the round trips that the tests against Kubernetes make.
const [unit] = await Promise.all([built.then(() => vitest('unit')), lint()]);
// These two spend much of their time waiting, so they run side by side.
const [integration] = (await built)
  ? await Promise.all([vitest('integration'), check('playwright test --grep-invert=@long|@slow|@pages')])
  : [[]];
rmSync(reports, { recursive: true });

const skipped = skipSummary([...unit, ...integration]);
if (skipped && flags['fail-on-skip']) failures.push(`${skipped}\nFailed: no test may be skipped in this run.`);
else if (skipped) console.log(skipped);
for (const failure of failures) console.error(`\n${failure}`);
process.exitCode = failures.length > 0 ? 1 : 0;
