import { count } from '../numbers';
import type { Contents, Count } from './api';

/** A new cluster has dozens of these, which would crowd out what people made. */
const SELF_MADE = /\.(rbac|flowcontrol|apiregistration|scheduling|coordination)\.|^(ipaddresses|servicecidrs)\./;

export const describeCount = ({ count: found, exact }: Count): string =>
  exact ? count(found) : found > 0 ? `at least ${count(found)}` : 'not counted';

/** Custom types, then built-in ones, then those that Kubernetes fills by itself. Each part stays largest first. */
export function mostTellingFirst(types: Contents['types']): Contents['types'] {
  const placeOf = ({ origin, name }: Contents['types'][number]): number =>
    origin === 'dynamic' ? 0 : SELF_MADE.test(name) ? 2 : 1;
  return types.toSorted((a, b) => placeOf(a) - placeOf(b));
}
