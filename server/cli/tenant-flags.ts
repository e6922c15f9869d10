import { InvalidArgumentError, type Option } from 'commander';
import { messageOf } from '@/lib/errors';
import { parseManagerRule, type ManagerRule } from '@/lib/tenants/managers';
import { flag } from './options';

export const inheritRbacFlag = (): Option =>
  flag('--inherit-rbac', 'copy every Role and RoleBinding down the tenant tree; needs rights equal to cluster admin');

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
