import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { Agent, fetch } from 'undici';
import { COMMAND_MAKERS } from '@/server/cli/commands';
import { runCli, startDashboard } from '../support/cli';

/* What a build offers, read from the build itself, and what a later one has taken away. */

export const helpOfBuild = (program: string) => async (command: string[]) =>
  (await runCli([...command, '--help'], {}, program)).stdout;

/** The same text from the source, which spares starting a process for each command. */
export async function helpOfSource(command: string[]) {
  const program = new Command('planedeck').version('0');
  for (const each of COMMAND_MAKERS.flatMap((make) => make())) program.addCommand(each);
  return command
    .reduce((parent, word) => parent.commands.find((each) => each.name() === word), program)
    .helpInformation();
}

/** A line for each command, argument, flag, choice and variable that `--help` shows. */
export async function commandLines(helpOf, command: string[] = []): Promise<string[]> {
  const stdout = await helpOf(command);
  const entries = (title: string) =>
    (
      stdout
        .split(`\n${title}:\n`)[1]
        ?.split('\n\n')[0]
        .split(/\n(?=  \S)/) ?? []
    ).map((entry) => entry.trim().replace(/\s+/g, ' '));
  const name = ['planedeck', ...command].join(' ');
  const usage = [name, ...stdout.split('\n')[0].matchAll(/<\w+>/g)].join(' ');
  const flags = entries('Options').flatMap((entry) => {
    const [, short, flag, value] = /^(?:(-\w), )?(--[\w-]+)( <)?/.exec(entry);
    const choices = /choices: ((?:"[^"]*"(?:, )?)+)/.exec(entry)?.[1].match(/(?<=")[\w-]+(?=")/g) ?? [];
    const variable = /env: (\w+)/.exec(entry)?.[1];
    return [short, value ? `${flag} <value>` : flag, variable, ...choices.map((choice) => `${flag} ${choice}`)];
  });
  const lines = [usage, ...flags.filter(Boolean).map((flag) => `${name} ${flag}`)];
  for (const [word] of entries('Commands').map((entry) => entry.split(' ')))
    if (word !== 'help') lines.push(...(await commandLines(helpOf, [...command, word])));
  return lines;
}

/** A line for each of Planedeck's own metrics with its type, and for each of its labels. */
export async function metricLines(sandbox): Promise<string[]> {
  const pki = (file: string) => join(sandbox.directory, 'pki', file);
  const webhook = ['--webhook-port=0', '--webhook-cert', pki('serving.crt'), '--webhook-key', pki('serving.key')];
  const args = ['serve', '--kubeconfig', sandbox.kubeconfig, '--metrics-port=0', ...webhook];
  const serve = await startDashboard(args, {}, sandbox.program);
  const dispatcher = new Agent({ connect: { ca: readFileSync(pki('ca.crt')) } });
  try {
    const portOf = (what: string) => new RegExp(`${what} on port (\\d+)`).exec(serve.stdout)[1];
    // A label shows only once something has been counted.
    await fetch(`${serve.url}/api/v1/sign-in`);
    const review = {
      uid: 'counted',
      operation: 'CREATE',
      dryRun: true,
      namespace: 'default',
      userInfo: { username: 'anyone' },
      kind: { kind: 'ControlPlane' },
      resource: { resource: 'controlplanes' },
      object: { metadata: { namespace: 'default', name: 'counted' }, spec: {} },
    };
    await fetch(`https://127.0.0.1:${portOf('webhook is')}/validate`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json' },
      body: JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request: review }),
      dispatcher,
    });
    const text = await (await fetch(`http://127.0.0.1:${portOf('Metrics are')}/metrics`)).text();
    const labels = [...text.matchAll(/^(planedeck_\w+)\{(.*)\} /gm)].flatMap(([, name, pairs]) =>
      pairs.match(/\w+(?==")/g).map((label) => `${name} by ${label}`),
    );
    return [...new Set([...text.match(/(?<=^# TYPE )planedeck_.*/gm), ...labels])].sort();
  } finally {
    await Promise.all([serve.stop(), dispatcher.close()]);
  }
}

export const linesLost = (released: string[], today: string[]) => released.filter((line) => !today.includes(line));

/** Follows references, and gives the alternatives that a schema allows. */
function alternativesOf(schema, document) {
  const resolved = follow(schema, document);
  if (!resolved || typeof resolved !== 'object') return [];
  const { anyOf, oneOf, allOf, ...own } = resolved;
  const choices = (anyOf ?? oneOf)?.flatMap((each) => alternativesOf(each, document));
  const parts = (allOf ?? []).map((each) => alternativesOf(each, document));
  const merge = (a, b) => ({
    ...a,
    ...b,
    properties: { ...a.properties, ...b.properties },
    required: [...(a.required ?? []), ...(b.required ?? [])],
  });
  return [...parts, choices ?? [{}]].reduce((all, next) => all.flatMap((a) => next.map((b) => merge(a, b))), [own]);
}

const follow = (node, document) =>
  node?.$ref
    ? follow(
        node.$ref
          .split('/')
          .slice(1)
          .reduce((parent, key) => parent[key], document),
        document,
      )
    : node;

/** What input that the released schema took would be refused, or not understood, by today's. */
export function schemaLosses(released, today, place = '', documents = [released, today]): string[] {
  const [before, after] = [released, today].map((schema, side) => alternativesOf(schema, documents[side]));
  if (before.length === 0) return [];
  const valuesOf = (each) => each.enum ?? ('const' in each ? [each.const] : each.type === 'null' ? [null] : undefined);
  const values = after.every(valuesOf) ? after.flatMap(valuesOf) : undefined;
  const lostValues = before
    .flatMap((each) => valuesOf(each) ?? [])
    .filter((value) => values && !values.includes(value));

  const requiredIn = (side) => {
    const objects = side.filter(({ type }) => type !== 'null');
    return (objects[0]?.required ?? []).filter((name) => objects.every(({ required }) => required.includes(name)));
  };
  const below = (path: string, pick) => {
    const [was, is] = [before, after].map((side) => side.map(pick).filter((each) => typeof each === 'object'));
    if (was.length === 0) return [];
    return is.length === 0 ? [`${path} is gone`] : schemaLosses({ anyOf: was }, { anyOf: is }, path, documents);
  };
  const fields = new Set(before.flatMap(({ properties }) => Object.keys(properties)));
  return [
    ...lostValues.map((value) => `${place} no longer takes ${JSON.stringify(value)}`),
    ...linesLost(requiredIn(after), requiredIn(before)).map((name) => `${place}.${name} has become required`),
    ...[...fields].flatMap((name) => below(`${place}.${name}`, ({ properties }) => properties[name])),
    ...below(`${place}[]`, ({ items }) => items),
    ...below(`${place}.*`, ({ additionalProperties }) => additionalProperties),
  ];
}

/** All that a call takes, as one schema: `{path, query, body: {<media type>}}`. */
function inputOf(operation, document) {
  const objectOf = (fields) => ({
    properties: Object.fromEntries(fields.map(({ name, schema = {} }) => [name, schema])),
    required: fields.filter(({ required }) => required).map(({ name }) => name),
  });
  const parameters = (operation.parameters ?? []).map((each) => follow(each, document));
  const { content = {}, required } = follow(operation.requestBody, document) ?? {};
  return objectOf([
    ...['path', 'query'].map((name) => ({ name, schema: objectOf(parameters.filter((each) => each.in === name)) })),
    {
      name: 'body',
      required,
      schema: objectOf(Object.entries(content).map(([name, { schema }]) => ({ name, schema }))),
    },
  ]);
}

/** What a client of the released OpenAPI document would miss in today's. Operation ids are not compared. */
export function callLosses(released, today): string[] {
  return Object.entries(released.paths).flatMap(([path, operations]) =>
    Object.entries(operations).flatMap(([method, was]) => {
      const [call, is] = [`${method.toUpperCase()} ${path}`, today.paths[path]?.[method]];
      if (!is) return [`${call} is gone`];
      return [
        ...linesLost(Object.keys(was.responses), Object.keys(is.responses))
          .filter((status) => status !== 'default')
          .map((status) => `${call} no longer answers ${status}`),
        ...schemaLosses(inputOf(was, released), inputOf(is, today), `${call} `, [released, today]),
      ];
    }),
  );
}
