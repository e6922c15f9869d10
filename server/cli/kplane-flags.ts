import type { Command } from 'commander';
import { NAMING_PROFILES } from '@/lib/names/operator';
import type { Config } from '../config';
import { collectOrigins, flag, parseBaseUrl, parsePrefix } from './options';

export type KplaneOptions = Pick<
  Config,
  'naming' | 'namespacePrefix' | 'sharedApiUrl' | 'externalApiUrl' | 'allowOrigin'
>;

/** How kplane is installed, for what the cluster does not show. */
export function withKplaneFlags(command: Command): Command {
  const naming = 'how the operator names management namespaces (default: what the fleet shows)';
  const prefix = "the prefix of management namespaces (default: the operator's setting)";
  const origin = 'a further origin of control planes, such as https://*.example.com; repeatable';
  return command
    .addOption(flag('--naming <profile>', naming).choices(NAMING_PROFILES))
    .addOption(flag('--namespace-prefix <prefix>', prefix).argParser(parsePrefix))
    .addOption(flag('--shared-api-url <url>', 'the shared API server, from inside the cluster').argParser(parseBaseUrl))
    .addOption(flag('--external-api-url <url>', 'the shared API server, from outside').argParser(parseBaseUrl))
    .addOption(flag('--allow-origin <url>', origin).argParser(collectOrigins).default([], 'none'));
}
