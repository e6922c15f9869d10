import { accessSync, constants, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { ensureBuild, run } from './setup.js';

const PROGRAMS = {
  PLANEDECK_KPLANE_CLI: "kplane's CLI",
  PLANEDECK_KPLANE_OPERATOR_CLUSTER: "kplane's cluster-scoped operator",
  PLANEDECK_KPLANE_OPERATOR_NAMESPACED: "kplane's namespaced operator",
};

/**
 * @param {string} path
 * @returns {boolean}
 */
function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

const faults = [];
for (const [variable, what] of Object.entries(PROGRAMS)) {
  const path = process.env[variable];
  if (!path) faults.push(`Set ${variable} to the path of ${what}.`);
  else if (!isProgram(path))
    faults.push(`${variable} is "${path}", which is no program. Set it to the path of ${what}.`);
  else process.env[variable] = resolve(path);
}
if (faults.length > 0) {
  console.error(`${faults.join('\n')}\nSee docs/reference/testing.md.`);
  process.exit(1);
}

await ensureBuild();
run('vitest', ['run', '--project=kplane', ...process.argv.slice(2)]);
