import type { Command } from 'commander';
import { AppError } from '@/lib/errors';
import { isLoopback } from '@/lib/kube/dns';
import { qualifiedName } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { CLASSES, CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { Config } from '../app/config';
import type { KubeClient } from '../kube/client';
import type { ClusterOptions } from '../kube/clients';
import { reviewAccess } from '../kube/reviews';
import { findUnderWay } from '../migration/storage';
import { log, setLogFormat } from '../process/log';
import { sleep } from '../process/timing';
import { connectTo } from './connect';
import { openDashboard } from './dashboard';
import { serveFlags, webhookConfig, type ServiceOptions } from './dashboard-flags';
import { withLifetime } from './lifetime';
import { checkLinks } from './link-flags';
import { oidcConfig, type OidcOptions } from './oidc-flags';
import { newCommand } from './options';
import { printResult, say } from './output';

type Options = ClusterOptions &
  OidcOptions &
  ServiceOptions &
  Omit<Config, 'publicUrls' | 'signInUsers' | 'readOnly'> & { publicUrl: string[]; readOnly?: boolean };

export function serveCommand(): Command {
  return newCommand('serve', 'run the dashboard against a management cluster', serveFlags()).action(serve);
}

export function configOf(options: Options): Config {
  const oidc = oidcConfig(options);
  if (options.pipelineIssuer && options.publicUrl.length === 0 && !isLoopback(options.host))
    throw new AppError(
      'Invalid',
      "--pipeline-issuer needs --public-url, because that URL is the audience of a job's token.",
    );
  const publicUrls = options.publicUrl.map(servedOrigin);
  checkLinks({ ...options, publicUrls });
  return {
    ...options,
    publicUrls,
    readOnly: options.readOnly ?? false,
    oidc,
    impersonationPrefix: oidc?.impersonation?.prefix,
    webhook: webhookConfig(options),
    logRequests: true,
    signInUsers: [],
  };
}

function serve(options: Options): Promise<void> {
  return withLifetime(async (lifetime) => {
    setLogFormat(options.logFormat ?? (process.stderr.isTTY ? 'text' : 'json'));
    const config = configOf(options);
    const dashboard = await openDashboard(config.host, config.port, lifetime);
    const cluster = await connectTo(options, say, lifetime.signal);
    await checkCluster(cluster.service);
    const { manager, auth, ports } = await dashboard.start(config, cluster);

    for (const limitation of manager.watches.limitations()) say(limitation);
    if (ports.webhook) say(`The admission webhook is on port ${ports.webhook}.`);
    if (ports.metrics) say(`Metrics are on port ${ports.metrics}, at /metrics.`);
    say(`Planedeck is ready at ${dashboard.url}${config.readOnly ? ' (read-only)' : ''}`);
    const signInUrl = isLoopback(config.host)
      ? `${dashboard.url}/api/v1/sign-in/link?code=${auth.issueLinkCode()}`
      : undefined;
    if (signInUrl) say(`Sign in once as the kubeconfig's user: ${signInUrl}`);
    printResult({ url: dashboard.url, signInUrl });
    await lifetime.interrupted;
    // Kubernetes goes on sending requests to a pod for a moment after it has told it to stop.
    await sleep(options.shutdownDelay * 1000);
  });
}

function servedOrigin(publicUrl: string): string {
  const { origin, pathname } = new URL(publicUrl);
  if (pathname !== '/') {
    log.warn(`the path ${pathname} of --public-url is not served`, {
      remedy: `Planedeck answers at ${origin}/ and cannot run under a path. Give it a host name of its own.`,
    });
  }
  return origin;
}

/** Stops for what would leave nothing to show. Anything less turns off one feature, and is reported as it runs. */
async function checkCluster(client: KubeClient): Promise<void> {
  const kinds = [CONTROL_PLANES, ENDPOINTS, REGISTRATIONS, CLASSES];
  const scopes = await Promise.all(kinds.map((kind) => client.scopeOf(kind)));
  if (!scopes[0] && !(await findUnderWay(client))) {
    const absent = kinds.filter((_, index) => !scopes[index]).map(qualifiedName);
    throw new AppError(
      'Unavailable',
      `This cluster lacks kplane's CRDs (${absent.join(', ')}). Check --context, or add them with "planedeck install".`,
    );
  }
  const allowed = await Promise.all(
    ['list', 'watch'].map((verb) => reviewAccess(client, permission(verb, CONTROL_PLANES))),
  );
  if (allowed.includes(false)) {
    throw new AppError(
      'Forbidden',
      `The kubeconfig's user may not list and watch ${qualifiedName(CONTROL_PLANES)} in all namespaces. ` +
        'Have an admin run "planedeck install" and bind the ClusterRole planedeck-service to it.',
    );
  }
}
