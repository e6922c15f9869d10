import { InvalidArgumentError, type Option } from 'commander';
import { messageOf } from '@/lib/errors';
import { DEFAULT_SELF_SERVICE_QUOTA } from '@/lib/tenants/founder';
import { parseManagerRule, type ManagerRule } from '@/lib/tenants/managers';
import { MAX_QUOTA } from '@/lib/tenants/requests';
import { flag, parseNonEmpty, wholeNumber } from './options';

export const inheritRbacFlag = (): Option =>
  flag('--inherit-rbac', 'copy every Role and RoleBinding down the tenant tree; needs rights equal to cluster admin');

export const withoutWebhookFlag = (): Option =>
  flag('--without-webhook', "accept that without the admission webhook any editor can destroy another tenant's data");

export const sharedKubeconfigFlag = (): Option =>
  flag('--shared-kubeconfig <mode>', "with on, editors and owners get the operator's unlogged admin token too")
    .choices(['on', 'off'])
    .default('off');

export const managedByFlag = (): Option =>
  flag('--managed-by <rule>', "a mark of another tool's objects, such as Kyverno=label:KEY; repeatable").argParser(
    collect,
  );

function collect(value: string, previous: ManagerRule[] = []): ManagerRule[] {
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
    flag('--self-service-quota <number>', 'the quota of such an organisation')
      .argParser(wholeNumber(1, MAX_QUOTA))
      .default(DEFAULT_SELF_SERVICE_QUOTA),
    flag('--help-url <url>', 'where people ask for a tenant, or for more quota').argParser(parseHelpUrl),
  ];
}

function parseHelpUrl(value: string): string {
  if (URL.canParse(value) && /^(https?|mailto):$/.test(new URL(value).protocol)) return new URL(value).href;
  throw new InvalidArgumentError('It must be an http, https or mailto URL.');
}
