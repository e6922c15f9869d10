import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { frozenRefusal } from '@/lib/freeze/rules';
import type { Admitted, ProxyPolicy } from '../access/proxy/policy';

/** Has the proxy refuse writes to a frozen control plane, and end those that are open, such as an exec. */
export function freezePolicy(fleet: Fleet): ProxyPolicy {
  const refusalOf = ({ asked, controlPlane }: Admitted): string | undefined => {
    const freeze = fleet.freezeOf(controlPlane);
    return freeze && frozenRefusal(asked, freeze);
  };
  return {
    admit(admitted) {
      const refusal = refusalOf(admitted);
      // kubectl prints the message of a 403 as it is, and programs do not retry one as they do a conflict.
      if (refusal) throw new AppError('Forbidden', refusal);
    },
    keepsOpen: (admitted) => refusalOf(admitted) === undefined,
  };
}
