import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { keyOf, type Ref } from '@/lib/kube/object';
import { memoize } from '@/lib/memoize';
import { timed } from '../fleet/measure';
import { NEEDS_LEGACY, NEEDS_NEW_CLUSTER, NEEDS_UNFINISHED } from './calls';
import * as have from './fixtures';
import { live, newName } from './fixtures';
import { LAB, PLAIN_CLASS, SPARE, TOKENS, type Lab } from './lab';
import { medianOf, type Timing, type Untimed } from './results';

/** What follows the command's name. `after` runs once the clock has stopped. */
type Run = string[] | { args: string[]; after(): unknown };

interface Sample {
  kind: 'read' | 'write' | 'dry run';
  /** Makes whatever the command needs, before each round. */
  prepare(lab: Lab): Run | Promise<Run>;
  /** For a command that goes on running, or that exits with 1 for what it finds: what it prints when it has worked. */
  prints?: RegExp;
}

function samples(kind: Sample['kind']) {
  return (run: Sample['prepare'] | string[] = [], prints?: RegExp): Sample => ({
    kind,
    prepare: Array.isArray(run) ? () => run : run,
    prints,
  });
}

const [read, write, dryRun] = [samples('read'), samples('write'), samples('dry run')];

/** The arguments of a command about one control plane. */
function on(fixture: (lab: Lab) => Promise<Ref>, ...args: string[]): Sample['prepare'] {
  return async (lab) => [keyOf(await fixture(lab)), ...args];
}

const asAdmin = ({ kubeconfigs, kplaneFlags }: Lab): string[] => [`--kubeconfig=${kubeconfigs.admin}`, ...kplaneFlags];
const newFile = ({ directory }: Lab): string => join(directory, newName('file'));

async function saved(lab: Lab, content: string | Blob): Promise<string> {
  const file = `${newFile(lab)}.yaml`;
  await writeFile(file, typeof content === 'string' ? content : Buffer.from(await content.arrayBuffer()));
  return file;
}

const loginArguments = ({ server }: Lab): string[] => [server.url, `--token=${TOKENS.admin}`, '--save-as=lab'];
const logIn = (lab: Lab): Promise<void> => run(lab, ['login', ...loginArguments(lab)]);
const loggedIn = memoize(logIn);

/** How to time each command of the CLI. A unit test requires an entry for every one. */
export const COMMANDS: Record<string, Sample | Untimed> = {
  sandbox: { untimed: 'It starts a cluster of its own, so it never meets this fleet.' },
  serve: read(
    ({ kubeconfigs, kplaneFlags }) => [
      `--kubeconfig=${kubeconfigs.service}`,
      ...kplaneFlags,
      '--read-only',
      '--port=0',
    ],
    /is ready at/,
  ),
  install: write(({ kubeconfigs }) => [`--kubeconfig=${kubeconfigs.admin}`]),
  'migrate plan': NEEDS_LEGACY,
  'migrate run': NEEDS_LEGACY,
  'migrate rollback': dryRun(async (lab) => [
    `--kubeconfig=${lab.kubeconfigs.admin}`,
    `--id=${(await have.move(lab)).id}`,
    '--dry-run',
  ]),
  'migrate abandon': NEEDS_UNFINISHED,
  'migrate backup': read(async (lab) => [
    newFile(lab),
    `--kubeconfig=${lab.kubeconfigs.admin}`,
    `--id=${(await have.move(lab)).id}`,
  ]),
  recover: NEEDS_NEW_CLUSTER,
  relink: write(async (lab) => [...asAdmin(lab), await have.newUnlinked(lab), '--yes']),
  audit: read((lab) => [...asAdmin(lab), '--json'], /ClusterPathShared/),
  doctor: read((lab) => [...asAdmin(lab), lab.storeFlag, '--json'], /"permissions"/),

  login: write(loginArguments),
  logout: write((lab) => ({ args: [], after: () => logIn(lab) })),
  servers: read(),
  use: write(['lab']),
  whoami: read(),
  api: read(['GET', '/overview']),
  completion: read(['bash']),

  list: read(),
  get: read(on(live)),
  create: write(() => [`${LAB}/${newName('plane')}`, `--class=${PLAIN_CLASS}`, '--yes']),
  trace: read(async (lab) => [
    `${lab.router.url}/clusters/${await have.pathOfPlane(lab, await live(lab))}/control-plane`,
  ]),
  controllers: read(on(live)),
  extend: write(on((lab) => have.newControlPlane(lab, { expiresIn: 86_400 }), '2d')),
  protect: write(on(have.newControlPlane, '--yes')),
  freeze: write(on(have.newControlPlane, '--reason=An audit', '--yes')),
  delete: write(on(have.newControlPlane, '--yes')),
  deleted: read((lab) => have.deletion(lab).then(() => [])),
  'bring-back': write(async (lab) => [`${LAB}/${(await have.newDeletion(lab)).name}`, '--yes']),

  snapshot: write(on(live, '--wait')),
  snapshots: read(on(live)),
  schedule: read(on(live)),
  'snapshot-limit': read([LAB]),
  'delete-snapshot': write(async (lab) => [keyOf(await live(lab)), (await have.newSnapshot(lab)).id, '--yes']),
  'download-snapshot': read(async (lab) => [(await have.snapshot(lab)).id, newFile(lab), `--namespace=${LAB}`]),
  'upload-snapshot': write(async (lab) => [await saved(lab, await have.snapshotFile(lab)), `--namespace=${LAB}`]),
  uploads: read([`--namespace=${LAB}`]),
  'delete-upload': write(async (lab) => [await have.newUpload(lab), `--namespace=${LAB}`, '--yes']),
  restore: dryRun(async (lab) => [keyOf(await live(lab)), (await have.snapshot(lab)).id, '--dry-run']),
  'download-key': write((lab) => [newFile(lab)]),
  'stored-snapshots': read((lab) => have.storedSnapshot(lab).then(() => [])),
  'adopt-snapshot': dryRun(async (lab) => [await have.storedSnapshot(lab), `--namespace=${SPARE}`, '--dry-run']),
  jobs: read(),
  cancel: write(async (lab) => {
    const { params, resume } = await have.stalledRestore(lab);
    return { args: [params.id, '--yes'], after: resume };
  }),

  addons: read((lab) => have.addon(lab).then(() => [])),
  'apply-addon': dryRun(async (lab) => [
    'everywhere',
    '-f',
    await saved(lab, have.ADDON_MANIFESTS),
    '--all',
    '--dry-run',
  ]),
  'resume-addon': write(async (lab) => [(await have.addon(lab)).name]),
  'delete-addon': write(async (lab) => [(await have.newAddon(lab)).name, '--yes']),

  tenants: read(),
  'create-tenant': write(() => [newName('project'), `--parent=${SPARE}`, '--yes']),
  'edit-tenant': write(() => [SPARE, `--contact=${newName('person')}`]),
  'delete-tenant': dryRun(async (lab) => [(await have.newProject(lab)).name, '--dry-run']),
  members: read([SPARE]),
  'add-member': write(() => [SPARE, newName('person'), '--role=viewer', '--yes']),
  'remove-member': write(async (lab) => [SPARE, (await have.newMember(lab)).name, '--yes']),
  pipelines: read([SPARE]),
  'add-pipeline': write(({ issuer }) => [
    `${SPARE}/${newName('ci')}`,
    '--role=viewer',
    `--issuer=${issuer.url}`,
    `--claim=repository_id=${have.PIPELINE_CLAIMS.repository_id}`,
    '--yes',
  ]),
  'remove-pipeline': write(async (lab) => [`${SPARE}/${await have.newPipeline(lab)}`, '--yes']),

  tokens: read(on(live)),
  'create-token': write(async (lab) => [keyOf(await live(lab)), newName('token'), '--level=view']),
  'revoke-token': write(async (lab) => [keyOf(await live(lab)), (await have.newToken(lab)).id, '--yes']),
  kubeconfig: write(on(live)),
  credential: read(async (lab) => [
    (await live(lab)).name,
    `--namespace=${LAB}`,
    `--server=${lab.server.url}`,
    '--level=view',
  ]),
};

/** Runs the built CLI, with its saved logins and its kubeconfig in the lab's folder. */
async function run({ directory }: Lab, args: string[], prints?: RegExp): Promise<void> {
  const files = { XDG_CONFIG_HOME: join(directory, 'config'), KUBECONFIG: join(directory, 'user.kubeconfig') };
  const child = spawn(process.execPath, ['dist/planedeck.js', ...args], {
    // None of the caller's variables are passed on, since PLANEDECK_SERVER would send these writes to a real server.
    env: { ...files, NODE_ENV: 'production' },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let [output, hasPrinted] = ['', false];
  const follow = (chunk: Buffer): void => {
    output = output.slice(-1_000) + chunk;
    hasPrinted ||= prints?.test(output) ?? false;
    // It would serve for ever, and the time that it takes to stop is no part of starting.
    if (hasPrinted && args[0] === 'serve') child.kill('SIGKILL');
  };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', follow);
  const [code] = await once(child, 'close');
  if (prints ? !hasPrinted : code !== 0) throw new Error(`It exited with ${code}: ${output.slice(-600)}`);
}

export async function timeCommand(lab: Lab, name: string, sample: Sample): Promise<Timing[]> {
  await loggedIn(lab);
  const time = await medianOf(async () => {
    const prepared = await sample.prepare(lab);
    const { args, after } = Array.isArray(prepared) ? { args: prepared, after: undefined } : prepared;
    return timed(() => run(lab, [...name.split(' '), ...args], sample.prints)).finally(after);
  });
  return [{ how: `${sample.kind}, admin`, time }];
}
