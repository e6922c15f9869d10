import { spawn } from 'node:child_process';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { isAbsolute } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { z } from 'zod';
import { messageOf, orUndefined } from '@/lib/errors';
import { findProgram, isExecutable, pathDirectories, type Environment } from '../process/programs';
import { readPem, type IssuedCredential } from './connection';
import { conform, parseQuietly, text, type Entry, type Exec } from './kubeconfig-file';

export const PLUGIN_VERSIONS = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];
const CLUSTER_EXTENSION = 'client.authentication.k8s.io/exec';
/** As long as a device code lasts. Only one run goes on at a time, so one that hung would stop Planedeck for good. */
const LIMIT_MINUTES = 15;

type Plugin = Exec & { command: string };

const ANSWER = z.object(
  {
    apiVersion: text,
    status: z.object(
      { token: text, clientCertificateData: text, clientKeyData: text, expirationTimestamp: text },
      { error: 'is missing' },
    ),
  },
  { error: 'is not an ExecCredential' },
);

/** Runs a kubeconfig's `exec` as kubectl does. What the plugin prints on standard error goes straight to the user. */
export async function runPlugin(
  plugin: Plugin,
  cluster: Entry<'cluster'>,
  env: Environment,
): Promise<IssuedCredential> {
  try {
    const interactive = plugin.interactiveMode !== 'Never' && isatty(0);
    if (plugin.interactiveMode === 'Always' && !interactive)
      throw new Error('needs a terminal, since its interactiveMode is Always');
    const spec = { interactive, cluster: plugin.provideClusterInfo ? await describe(cluster) : undefined };
    const output = await outputOf(locate(plugin, env), plugin.args, interactive, {
      ...env,
      ...Object.fromEntries(plugin.env.map(({ name, value = '' }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion: plugin.apiVersion, spec }),
    });
    return issuedBy(plugin, output);
  } catch (error) {
    throw new Error(`The credential plugin ${plugin.command} ${messageOf(error).replace(/\.$/, '')}.`);
  }
}

async function describe(cluster: Entry<'cluster'>): Promise<object> {
  const { 'certificate-authority': caFile, 'certificate-authority-data': caData } = cluster;
  const ca = await readPem('certificate authority', caData, caFile);
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'] || undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster['proxy-url'],
    'disable-compression': cluster['disable-compression'] || undefined,
    config: cluster.extensions.find(({ name }) => name === CLUSTER_EXTENSION)?.extension ?? null,
  };
}

/** Node would search the PATH that the plugin is given. kubectl searches its own, and never the working directory. */
function locate({ command, installHint }: Plugin, env: Environment): string {
  const folders = pathDirectories(env).filter(isAbsolute);
  const program = isAbsolute(command) ? isExecutable(command) && command : findProgram(command, folders);
  if (program) return program;
  // The hint comes from a file and goes to a terminal.
  const hint = installHint?.replace(/[^\P{C}\n\t]/gu, '').trim();
  throw new Error(`is not installed, or may not be run${hint ? `. ${hint}` : ''}`);
}

async function outputOf(program: string, args: string[], interactive: boolean, env: Environment): Promise<Buffer> {
  const child = spawn(program, args, {
    env: env as NodeJS.ProcessEnv,
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  const end = (): void => void child.kill();
  const timer = setTimeout(() => {
    child.kill('SIGKILL');
    // A process that the plugin started may be the one that holds the pipe open.
    child.stdout.destroy(new Error(`it did not finish in ${LIMIT_MINUTES} minutes`));
  }, LIMIT_MINUTES * 60_000);
  process.once('exit', end);
  const [output] = await Promise.all([buffer(child.stdout), once(child, 'close')])
    .catch((error: unknown) => {
      throw new Error(`failed: ${messageOf(error)}`);
    })
    .finally(() => {
      clearTimeout(timer);
      process.off('exit', end);
    });
  if (child.signalCode) throw new Error(`was ended by ${child.signalCode}`);
  if (child.exitCode !== 0) throw new Error(`failed with exit code ${child.exitCode}`);
  return output;
}

function issuedBy(plugin: Plugin, output: Buffer): IssuedCredential {
  try {
    const { apiVersion, status } = conform(ANSWER, parseQuietly(output), 'it');
    const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = status;
    const expiresAt = expirationTimestamp ? Date.parse(expirationTimestamp) : undefined;
    if (apiVersion !== plugin.apiVersion) throw new Error(`apiVersion must be the kubeconfig's ${plugin.apiVersion}`);
    if (!cert !== !key) throw new Error('a certificate and its key must come together');
    if (cert && key && !orUndefined(() => new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))))
      throw new Error('its certificate and key are not a pair in PEM form');
    if (!token && !cert) throw new Error('it has neither a token nor a certificate');
    if (Number.isNaN(expiresAt)) throw new Error('expirationTimestamp is not a time');
    return { token: token?.trim(), cert, key, expiresAt };
  } catch (error) {
    throw new Error(`printed no usable credential: ${messageOf(error)}`);
  }
}
