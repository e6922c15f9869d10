import { Index, Store } from '../kube/store';
import { WritableFleet, type Fleet } from './fleet';
import { Tally } from './tally';

/**
 * A fleet to try writes on, for the guards to judge. Every store and index is an overlay on its live counterpart, so a
 * trial costs the same beside a fleet of any size, until a class's hostname template changes. An index that is made
 * later reads the whole overlay: slower, but never wrong. The naming profile stays what it is now.
 */
export class Trial extends WritableFleet {
  constructor(live: Fleet) {
    super(live.naming.profile);
    this.setPrefix(live.naming.prefix);
    this.ancestorsOf = live.ancestorsOf;
    this.sharesOf = live.sharesOf;
    this.contactAbove = live.contactAbove;
    this.allowedClassesIn = live.allowedClassesIn;
    for (const [name, part] of Object.entries(this)) {
      if (part instanceof Store || part instanceof Index) part.under = Reflect.get(live, name);
    }
  }

  override get tally(): Tally {
    return new Tally([...this.controlPlanes.values()], (object) => this.addonHoldOf(object));
  }
}
