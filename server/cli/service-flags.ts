import { InvalidArgumentError, type Command } from 'commander';
import { AppError } from '@/lib/errors';
import type { WebhookConfig } from '../admission/server';
import type { Config } from '../app/config';
import { LOG_FORMATS, type LogFormat } from '../process/log';
import { certificatesFlag, flag, parsePort } from './options';

/* What running as a service adds: the webhook, metrics, logs, and life behind a proxy. */

export interface ServiceOptions extends Pick<Config, 'metricsPort' | 'trustedProxies'> {
  webhookPort?: number;
  webhookCert?: string;
  webhookKey?: string;
  webhookClientCa?: string;
  logFormat?: LogFormat;
  shutdownDelay: number;
}

export function withServiceFlags(command: Command): Command {
  const logFormat = 'the format of standard error (default: text on a terminal, else json)';
  const proxies = 'how many proxies in front add to X-Forwarded-For';
  const delay = 'how long to go on serving, unready, after SIGTERM';
  return command
    .addOption(flag('--webhook-port <number>', 'serve the admission webhook on this port').argParser(parsePort))
    .addOption(flag('--webhook-cert <file>', "the webhook's certificate, as PEM; read again when it changes"))
    .addOption(flag('--webhook-key <file>', 'its key'))
    .addOption(certificatesFlag('--webhook-client-ca <file>', 'take reviews only from clients that this CA signed'))
    .addOption(flag('--metrics-port <number>', 'serve Prometheus metrics on this port').argParser(parsePort))
    .addOption(flag('--log-format <format>', logFormat).choices(LOG_FORMATS))
    .addOption(flag('--trusted-proxies <count>', proxies).argParser(parseCount).default(0))
    .addOption(flag('--shutdown-delay <seconds>', delay).argParser(parseCount).default(0));
}

export function webhookConfig(options: ServiceOptions & { readOnly?: boolean }): WebhookConfig | undefined {
  const { webhookPort: port, webhookCert: certFile, webhookKey: keyFile, webhookClientCa: clientCa } = options;
  if (port === undefined && !certFile && !keyFile) return undefined;
  if (port === undefined || !certFile || !keyFile)
    throw new AppError('Invalid', 'The webhook needs all of --webhook-port, --webhook-cert and --webhook-key.');
  if (options.readOnly) throw new AppError('Invalid', 'The webhook writes claims, so it cannot run with --read-only.');
  return { port, certFile, keyFile, clientCa };
}

function parseCount(value: string): number {
  if (!/^\d{1,3}$/.test(value)) throw new InvalidArgumentError('It must be a whole number from 0 to 999.');
  return Number(value);
}
