import { accessSync, constants, statSync } from 'node:fs';
import { resolve } from 'node:path';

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

/**
 * Says what is wrong with the variables that name a suite's programs, and makes the good ones absolute.
 * @param {Record<string, string>} programs what each variable must be the path of
 * @returns {string[]}
 */
export function checkPrograms(programs) {
  const faults = [];
  for (const [variable, what] of Object.entries(programs)) {
    const path = process.env[variable];
    if (!path) faults.push(`Set ${variable} to the path of ${what}.`);
    else if (!isProgram(path))
      faults.push(`${variable} is "${path}", which is no program. Set it to the path of ${what}.`);
    else process.env[variable] = resolve(path);
  }
  return faults;
}

/**
 * @param {string[]} faults
 * @returns {void}
 */
export function stopOn(faults) {
  if (faults.length === 0) return;
  console.error(`${faults.join('\n')}\nSee docs/reference/testing.md.`);
  process.exit(1);
}
