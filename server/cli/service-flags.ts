import { type Option } from 'commander';
import { AppError } from '@/lib/errors';
import type { WebhookConfig } from '../admission/server';
import type { Config } from '../app/config';
import { LOG_FORMATS, type LogFormat } from '../process/log';
import { certificatesFlag, flag, parsePort, wholeNumber } from './options';

/* What running as a service adds: the webhook, metrics, logs, and life behind a proxy. */

export interface ServiceOptions extends Pick<Config, 'metricsPort' | 'trustedProxies'> {
  webhookPort?: number;
  webhookCert?: string;
  webhookKey?: string;
  webhookClientCa?: string;
  logFormat?: LogFormat;
  shutdownDelay: number;
}

export function serviceFlags(): Option[] {
  const logFormat = 'the format of standard error (default: text on a terminal, else json)';
  const proxies = 'how many proxies in front add to X-Forwarded-For';
  const delay = 'how long to go on serving, unready, after SIGTERM';
  return [
    flag('--webhook-port <number>', 'serve the admission webhook on this port').argParser(parsePort),
    flag('--webhook-cert <file>', "the webhook's certificate, as PEM; read again when it changes"),
    flag('--webhook-key <file>', 'its key'),
    certificatesFlag('--webhook-client-ca <file>', 'take reviews only from clients that this CA signed'),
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
