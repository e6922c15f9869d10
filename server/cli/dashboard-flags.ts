import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Decrypter } from 'age-encryption';
import { InvalidArgumentError, type Option } from 'commander';
import { LONGEST_LIFETIME, parseDuration } from '@/lib/duration';
import { AppError, messageOf } from '@/lib/errors';
import { subdomainFault } from '@/lib/kube/dns';
import { parseManagerRule, type ManagerRule } from '@/lib/tenants/copies';
import { DEFAULT_SELF_SERVICE_QUOTA } from '@/lib/tenants/founder';
import { MAX_QUOTA } from '@/lib/tenants/requests';
import type { WebhookConfig } from '../admission/server';
import type { Config } from '../app/config';
import { LOG_FORMATS, type LogFormat } from '../process/log';
import { VISIT_SECONDS } from '../shared-server/explorer';
import { identitiesIn } from '../snapshots/storage/keys';
import { controllersFlags } from './controllers-flags';
import { kplaneFlags } from './kplane-flags';
import { linkFlags } from './link-flags';
import { oidcFlags } from './oidc-flags';
import {
  certificatesFlag,
  clusterFlags,
  collectUrls,
  flag,
  parseNonEmpty,
  parseSizeFlag,
  wholeNumber,
} from './options';
import { pipelineIssuerFlag } from './pipeline-flags';

export function serveFlags(): Option[] {
  return [
    ...clusterFlags(),
    ...kplaneFlags(),
    flag('--host <address>', 'the address to listen on').argParser(parseNonEmpty).default('127.0.0.1'),
    portFlag(),
    flag('--public-url <url>', 'a URL under which browsers reach the dashboard; repeatable')
      .argParser(collectUrls)
      .default([], 'none'),
    flag('--read-only', 'write nothing at all to the cluster'),
    flag('--system-group <group>', 'an API group whose CRDs are in every control plane; repeatable')
      .argParser(collectGroups)
      .default([], 'none'),
    sharedKubeconfigFlag(),
    certificatesFlag('--public-ca <file>', "the CA of the public URL's certificate, as PEM, for kubeconfigs"),
    flag('--inherit-rbac', 'copy every Role and RoleBinding down the tenant tree; needs rights equal to cluster admin'),
    flag(
      '--managed-by <rule>',
      'a rule that recognises the objects that another tool manages, such as Kyverno=label:KEY; repeatable',
    ).argParser(collectManagerRules),
    withoutWebhookFlag(),
    exploreTimeoutFlag(),
    certificatesFlag('--tenant-ca <file>', "the CA of control planes' certificates, as PEM"),
    ...selfServiceFlags(),
    ...snapshotFlags('snapshots are off'),
    activityRetentionFlag(),
    ...controllersFlags(),
    ...oidcFlags(),
    pipelineIssuerFlag(),
    ...linkFlags(),
    ...serviceFlags(),
  ];
}

export const withoutWebhookFlag = (): Option =>
  flag(
    '--without-webhook',
    "allow editors and owners without the admission webhook, although they can then destroy another tenant's data",
  );

export const portFlag = (): Option =>
  flag('--port <number>', "the dashboard's port; 0 picks a free one").argParser(parsePort).default(4480);

export function exploreTimeoutFlag(): Option {
  return flag('--explore-timeout <seconds>', 'how long Explore waits for a control plane')
    .default(VISIT_SECONDS)
    .argParser(wholeNumber(1, 99));
}

const parsePort = wholeNumber(0, 65535);

export const sharedKubeconfigFlag = (): Option =>
  flag(
    '--shared-kubeconfig <mode>',
    "whether editors and owners can also download the operator's admin token, whose use is not logged",
  )
    .choices(['on', 'off'])
    .default('off');

function collectGroups(value: string, previous: string[]): string[] {
  const groups = value.split(',').map((group) => group.trim());
  const fault = groups.map(subdomainFault).find(Boolean);
  if (fault) throw new InvalidArgumentError(`It must be an API group such as cert-manager.io, and ${fault}.`);
  return [...previous, ...groups];
}

function collectManagerRules(value: string, previous: ManagerRule[] = []): ManagerRule[] {
  try {
    return [...previous, ...value.split(',').map(parseManagerRule)];
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

export function selfServiceFlags(): Option[] {
  return [
    flag('--self-service-group <group>', 'a group whose members may each make one organisation; repeatable').argParser(
      (value, previous: string[] = []) => [
        ...previous,
        ...value.split(',').map((group) => parseNonEmpty(group).trim()),
      ],
    ),
    flag('--self-service-quota <number>', 'the quota of an organisation made through self-service')
      .argParser(wholeNumber(1, MAX_QUOTA))
      .default(DEFAULT_SELF_SERVICE_QUOTA),
    flag('--help-url <url>', 'where people ask for a tenant, or for more quota').argParser(parseHelpUrl),
  ];
}

function parseHelpUrl(value: string): string {
  if (URL.canParse(value) && /^(https?|mailto):$/.test(new URL(value).protocol)) return new URL(value).href;
  throw new InvalidArgumentError('It must be an http, https or mailto URL.');
}

export function snapshotFlags(usualStore: string): Option[] {
  const store = `where snapshots are kept: a folder, or s3://BUCKET/PREFIX (default: ${usualStore})`;
  const key =
    'a file of age keys for snapshots; the first encrypts (default: one that Planedeck makes and keeps in a Secret)';
  return [
    flag('--snapshot-store <place>', store).argParser(parseStore),
    flag('--snapshot-key <file>', key).argParser(readKeys),
    flag(
      '--snapshot-limit <size>',
      'how much each organisation may store, with its projects (default: 20Gi)',
    ).argParser(parseSizeFlag),
  ];
}

export function activityRetentionFlag(): Option {
  return flag('--activity-retention <duration>', 'how long the store keeps activity (default: 365d)').argParser(
    (value) => {
      const seconds = parseDuration(value) ?? 0;
      // Whoever writes 12m for twelve months must not erase the history.
      if (seconds >= 86_400 && seconds <= LONGEST_LIFETIME) return seconds;
      throw new InvalidArgumentError('It must be between 1d and 3650d, such as 90d.');
    },
  );
}

function parseStore(value: string): string {
  if (!/^[a-z][a-z0-9+]*:/i.test(value)) return resolve(parseNonEmpty(value));
  if (/^s3:\/\/[a-z0-9][a-z0-9._-]*(\/[\w./!=-]*)?$/.test(value)) return value;
  throw new InvalidArgumentError(
    'It must be a folder, or s3://BUCKET/PREFIX. Name another S3 server in AWS_ENDPOINT_URL.',
  );
}

function readKeys(file: string): string[] {
  let keys: string[] | undefined;
  try {
    keys = identitiesIn(readFileSync(file, 'utf8'));
    for (const key of keys ?? []) new Decrypter().addIdentity(key);
  } catch {
    keys = undefined;
  }
  if (keys) return keys;
  throw new InvalidArgumentError(
    'It must be a readable file of lines that begin with AGE-SECRET-KEY-, as age-keygen writes it.',
  );
}

/* What running as a service adds: the webhook, metrics, logs, and life behind a proxy. */

export interface ServiceOptions extends Pick<Config, 'metricsPort' | 'trustedProxies'> {
  webhookPort?: number;
  webhookCert?: string;
  webhookKey?: string;
  webhookClientCa?: string;
  logFormat?: LogFormat;
  shutdownDelay: number;
}

function serviceFlags(): Option[] {
  const logFormat = 'the format of standard error (default: text on a terminal, else json)';
  const proxies = 'how many proxies in front add to X-Forwarded-For';
  const delay = 'how long to keep serving after SIGTERM, while reporting not ready';
  return [
    flag('--webhook-port <number>', 'serve the admission webhook on this port').argParser(parsePort),
    flag('--webhook-cert <file>', "the webhook's certificate, as PEM; read again when it changes"),
    flag('--webhook-key <file>', 'its key'),
    certificatesFlag('--webhook-client-ca <file>', 'accept admission reviews only from clients that this CA signed'),
    flag('--metrics-port <number>', 'serve Prometheus metrics on this port').argParser(parsePort),
    flag('--log-format <format>', logFormat).choices(LOG_FORMATS),
    flag('--trusted-proxies <count>', proxies).argParser(wholeNumber(0, 999)).default(0),
    flag('--shutdown-delay <seconds>', delay).argParser(wholeNumber(0, 999)).default(0),
  ];
}

export function webhookConfig(options: ServiceOptions & { readOnly?: boolean }): WebhookConfig | undefined {
  const { webhookPort: port, webhookCert: certFile, webhookKey: keyFile, webhookClientCa: clientCa } = options;
  if (port === undefined && !certFile && !keyFile) return undefined;
  if (port === undefined || !certFile || !keyFile)
    throw new AppError('Invalid', 'The webhook needs all of --webhook-port, --webhook-cert and --webhook-key.');
  if (options.readOnly) throw new AppError('Invalid', 'The webhook writes claims, so it cannot run with --read-only.');
  return { port, certFile, keyFile, clientCa };
}
