import { execFile, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { fetch, type Response } from 'undici';
import { AppError, messageOf } from '@/lib/errors';
import { outboundDispatcher } from '../process/outbound-dispatcher';
import { findProgram, pathDirectories } from '../process/programs';
import { cacheDirectory } from './directories';

export interface Binaries {
  etcd: string;
  apiServer: string;
  controllerManager?: string;
  scheduler?: string;
  kubectl?: string;
}

interface Context {
  say(line: string): void;
  signal?: AbortSignal;
  env?: NodeJS.ProcessEnv;
}

interface Options extends Context {
  release?: Release;
}

/** Looks in KUBEBUILDER_ASSETS, then PATH, then the cache, and installs into the cache if that is not enough. */
export async function resolveBinaries({ say, signal, env = process.env, release }: Options): Promise<Binaries> {
  const prefix = join(cacheDirectory(env), `kubernetes-${KUBERNETES_MINOR}`);
  const directories = [
    ...(env.KUBEBUILDER_ASSETS ? [env.KUBEBUILDER_ASSETS] : []),
    ...pathDirectories(env),
    join(prefix, 'bin'),
  ];
  const found = findBinaries(directories);
  if (found) return found;

  const context = { say, signal, env };
  try {
    say(`Installing Kubernetes ${KUBERNETES_MINOR} and etcd into ${prefix}, once.`);
    if (!(await tryConda(prefix, context)))
      await installAtomically(prefix, (staging) => installFromRelease(release ?? officialRelease(), staging, context));
    const installed = findBinaries(directories);
    if (installed) return installed;
    throw new Error(`${prefix} lacks them, so delete it and try again`);
  } catch (error) {
    signal?.throwIfAborted();
    throw new AppError(
      'Unavailable',
      `Cannot install etcd and kube-apiserver: ${messageOf(error)}. Put them on PATH, or in the folder that KUBEBUILDER_ASSETS names.`,
    );
  }
}

/** Tells whether conda installed the programs. conda-forge lacks them for some platforms, such as Arm Linux. */
async function tryConda(prefix: string, { say, signal, env = process.env }: Context): Promise<boolean> {
  const conda = findConda(env);
  if (!conda) return false;
  try {
    await installAtomically(prefix, async (staging) => {
      await installFromConda(conda, staging, kubernetesPackages(), signal);
      if (!findBinaries([join(staging, 'bin')])) throw new Error(`${conda} did not install etcd and kube-apiserver`);
    });
    return true;
  } catch (error) {
    signal?.throwIfAborted();
    say(`${messageOf(error)}. Downloading the official releases instead.`);
    return false;
  }
}

export function findBinaries(directories: string[]): Binaries | undefined {
  const [etcd, apiServer] = ['etcd', 'kube-apiserver'].map((name) => findProgram(name, directories));
  if (!etcd || !apiServer) return undefined;
  // Beside the API server first, so that the versions match.
  const near = [dirname(apiServer), ...directories];
  return {
    etcd,
    apiServer,
    controllerManager: findProgram('kube-controller-manager', near),
    scheduler: findProgram('kube-scheduler', near),
    kubectl: findProgram('kubectl', near),
  };
}

/** So that an interrupted install is never taken for a whole one. These programs do not mind being moved. */
export async function installAtomically(prefix: string, install: (staging: string) => Promise<void>): Promise<void> {
  await mkdir(dirname(prefix), { recursive: true });
  const scratch = await mkdtemp(`${prefix}.partial-`);
  try {
    await install(join(scratch, 'prefix'));
    if (!existsSync(prefix)) await rename(join(scratch, 'prefix'), prefix);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

const KUBERNETES_MINOR = '1.34';

export function findConda(env: NodeJS.ProcessEnv): string | undefined {
  return ['micromamba', 'mamba', 'conda'].map((name) => findProgram(name, pathDirectories(env))).find(Boolean);
}

export function kubernetesPackages(minor = KUBERNETES_MINOR): string[] {
  return ['etcd', `kubernetes-server=${minor}`, `kubernetes-client=${minor}`];
}

/** Installs into `<prefix>/bin`. The tool's own progress goes to the terminal. */
export async function installFromConda(
  conda: string,
  prefix: string,
  packages: string[],
  signal?: AbortSignal,
): Promise<void> {
  const args = ['create', '--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge', ...packages];
  const [code] = (await once(spawn(conda, args, { stdio: ['ignore', 2, 2], signal }), 'exit')) as [number | null];
  if (code !== 0) throw new Error(`${conda} exited with ${code}`);
}

const VERSION = 'v1.34.1';

/** From controller-tools' envtest-releases.yaml. */
const ARCHIVE_SHA512: Record<string, string> = {
  'linux-amd64':
    'c5e7c237ae18a8c65d0df1214b864ecd19aa9ff4f1383dbd477c202546d778c0f74efe15750ec38f57d8de26ba17cd62f404446cdd3c975399a5d4589de35cdd',
  'linux-arm64':
    'bf13d2456183e66d084e28e1c9eed6a408fb77a06d8d1fd0461a7d9bc0c90b63d29ea67870b28f80d1f992acb026007d6f43987753c859c81d6a78bc1ca2c903',
  'darwin-amd64':
    'd9e0464dc1708c36ab41147b5e364c8b8e201eafc14c299dcbe58ebeaa82c651b8e834647167a951ded8c6d08c616aadbae1673a54743f9c8fa15a278c78c0c0',
  'darwin-arm64':
    '43d7c10b74100d20044df7c73be03e26f8243a9cb7c1d3035e581ee7bb0c7ffcaf759b9e182186b5bb2f47d1608835414ca443181a02d9ecb6c9cf04b43e3809',
};

export interface Release {
  /** An envtest archive, which holds etcd, kube-apiserver and kubectl. */
  archive: { url: string; sha512: string };
  /** These are published for Linux alone, each with its checksum at `<url>.sha256`. */
  controllerManagerUrl?: string;
  schedulerUrl?: string;
}

export function officialRelease(os: string = process.platform, cpu: string = process.arch): Release {
  const arch = cpu === 'x64' ? 'amd64' : cpu;
  const sha512 = ARCHIVE_SHA512[`${os}-${arch}`];
  if (!sha512) throw new Error(`the sandbox has no Kubernetes binaries for ${os} on ${cpu} (on Windows, use WSL)`);
  const base = 'https://github.com/kubernetes-sigs/controller-tools/releases/download';
  const urlOf = (program: string): string | undefined =>
    os === 'linux' ? `https://dl.k8s.io/release/${VERSION}/bin/linux/${arch}/${program}` : undefined;
  return {
    archive: { url: `${base}/envtest-${VERSION}/envtest-${VERSION}-${os}-${arch}.tar.gz`, sha512 },
    controllerManagerUrl: urlOf('kube-controller-manager'),
    schedulerUrl: urlOf('kube-scheduler'),
  };
}

/** Installs into `<prefix>/bin`. Nothing is unpacked or made executable before its checksum has matched. */
async function installFromRelease(
  { archive, controllerManagerUrl, schedulerUrl }: Release,
  prefix: string,
  context: Context,
): Promise<void> {
  const bin = join(prefix, 'bin');
  await mkdir(bin, { recursive: true });
  const tarball = join(prefix, 'envtest.tar.gz');
  await download(archive.url, tarball, 'sha512', archive.sha512, context);
  await promisify(execFile)('tar', ['-xzf', tarball, '-C', bin, '--strip-components=2']);
  await rm(tarball);

  const programs = { 'kube-controller-manager': controllerManagerUrl, 'kube-scheduler': schedulerUrl };
  for (const [name, url] of Object.entries(programs)) {
    if (!url) continue;
    const published = await (await get(`${url}.sha256`, context)).text();
    const file = join(bin, name);
    await download(url, file, 'sha256', published.trim().split(/\s/)[0] ?? '', context);
    await chmod(file, 0o755);
  }
}

async function get(url: string, { signal, env }: Context): Promise<Response> {
  const response = await fetch(url, { signal, dispatcher: outboundDispatcher(url, { env }) }).catch((error: Error) => {
    // A proxy's refusal is at the end of a chain of causes that say nothing.
    let cause = error;
    while (cause.cause instanceof Error) cause = cause.cause;
    throw new Error(`cannot reach ${url}: ${messageOf(cause)}`);
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}

async function download(
  url: string,
  file: string,
  algorithm: string,
  expected: string,
  context: Context,
): Promise<void> {
  const response = await get(url, context);
  const total = Number(response.headers.get('content-length'));
  const hash = createHash(algorithm);
  let received = 0;
  let shown = 0;
  async function* chunks(): AsyncIterable<Uint8Array> {
    for await (const chunk of response.body as unknown as AsyncIterable<Uint8Array>) {
      hash.update(chunk);
      yield chunk;
      received += chunk.length;
      const percent = total > 0 ? Math.floor((received / total) * 5) * 20 : 0;
      if (percent > shown) context.say(`  ${basename(url)}: ${(shown = percent)}%`);
    }
  }
  await writeFile(file, chunks(), { mode: 0o600 });
  if (hash.digest('hex') !== expected) throw new Error(`${url} does not match its ${algorithm} checksum`);
}
