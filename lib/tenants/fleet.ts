import { WritableFleet } from '../fleet/fleet';
import { Store } from '../kube/store';
import type { NamingProfile } from '../schemas/enums';
import { Forest } from './forest';
import { sharesOf } from './quota';
import { inheritedDetail } from './tree';

/** The fleet of a real cluster, which answers the guards' questions about tenants from the stored tree. */
export class FleetWithTenants extends WritableFleet {
  /** It holds no Roles or bindings, since these questions need none. */
  readonly forest = new Forest(this.namespaces, {}, new Store(), new Store(), this.quotas);

  constructor(private readonly options: { naming?: NamingProfile; helpUrl?: string }) {
    super(options.naming);
  }

  override readonly ancestorsOf = (namespace: string): string[] => this.forest.lineOf(namespace).slice(1);

  override readonly sharesOf = (namespace: string): number =>
    this.forest.tenant(namespace) ? sharesOf(this.forest.tree, namespace) : 0;

  override readonly contactAbove = (namespace: string): string | undefined => {
    const { parent } = this.forest.tenant(namespace) ?? {};
    if (parent) return inheritedDetail(this.forest.tree, parent, 'contact') ?? 'an owner of its parent';
    return this.options.helpUrl && `at ${this.options.helpUrl}`;
  };
}
