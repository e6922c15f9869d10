import { describeMissing } from './permissions';

type Rule = [pattern: RegExp, words: (...parts: string[]) => string];

/** From `controlplanes.controlplane.kplane.dev`, which is how the API server names a type. */
const singular = (type: string): string =>
  type
    .replace(/\..*/, '')
    .replace(/(?<=ss)es$|s$/, '')
    .replace(/ie$/, 'y')
    .replace(/^controlplane(?=.)/, '')
    .replace(/^controlplane$/, 'control plane');

const RULES: Rule[] = [
  [
    /cannot (\w+) resource "([^"/]+)\/?([^"]*)" in API group "([^"]*)"(?: in the namespace "([^"]+)")?/,
    (verb, resource, subresource, group, namespace) =>
      describeMissing({ verb, resource, subresource, group, namespace }),
  ],
  [
    /is attempting to grant RBAC permissions not currently held/,
    () => 'You cannot give rights that you lack yourself.',
  ],
  [/in namespace (\S+) because it is being terminated/, (name) => `${name} is being deleted, and takes nothing new.`],
  [/^([a-z][\w.-]*) "([^"]+)" not found$/, (type, name) => `There is no ${singular(type)} "${name}".`],
  [
    /^object is being deleted: ([a-z][\w.-]*) "([^"]+)" already exists$/,
    (type, name) => `The ${singular(type)} "${name}" is still being deleted. Try again when it has gone.`,
  ],
  [/^([a-z][\w.-]*) "([^"]+)" already exists$/, (type, name) => `The ${singular(type)} "${name}" already exists.`],
  [
    /^Operation cannot be fulfilled on ([\w.-]+) "([^"]+)": (?:the object has been modified|Precondition failed|StorageError)/,
    (type, name) => `Someone else changed the ${singular(type)} "${name}" meanwhile. Look at it again, and retry.`,
  ],
  [/^\S+ "[^"]*" is invalid: \[?([^\s:]+): Required value/, (field) => `${field} is required.`],
  [
    /^\S+ "[^"]*" is invalid: \[?([^\s:]+): (?:Invalid|Unsupported) value: (?:"(?:[^"\\]|\\.)*"|[^\s:]+): (?:\1 in body )?(.+?)(?: \(e\.g\. .*|, [\w.<>[\]]+: [A-Z].*)?$/s,
    (field, reason) => `${field} is not valid: ${reason}.`,
  ],
  [
    /admission webhook "([^"]+)" denied the request: (.*)/s,
    (name, why) => `The cluster's policy ${name} refused this: ${why}`,
  ],
];

/** The API server's refusal in plain words. One that is not known here is passed on, since it names the cause. */
export function plainRefusal(message: string): string {
  for (const [pattern, words] of RULES) {
    const parts = pattern.exec(message);
    if (parts) return words(...parts.slice(1));
  }
  return message;
}
