import { digest } from '../digest';
import { compareText } from '../kube/object';
import { Mapper } from './mapper';
import {
  apiVersionOf,
  compareVersions,
  type ApiType,
  type Catalog,
  type Origin,
  type ServedType,
  type TypeTable,
} from './type';

/** What kube-apiserver serves by itself. A name that merely ends in `.k8s.io` can be anyone's CRD. */
export const KUBERNETES_GROUPS: ReadonlySet<string> = new Set([
  ...['', 'apps', 'autoscaling', 'batch', 'policy'],
  ...[
    ...['admissionregistration', 'apiextensions', 'apiregistration', 'authentication', 'authorization'],
    ...['certificates', 'coordination', 'discovery', 'events', 'flowcontrol.apiserver', 'internal.apiserver'],
    ...['networking', 'node', 'rbac.authorization', 'resource', 'scheduling', 'storage', 'storagemigration'],
  ].map((name) => `${name}.k8s.io`),
]);

export interface BuiltinRules {
  /** The groups of the CRDs that the platform installs everywhere. kplane's own always count. */
  systemGroups?: readonly string[];
  /** The group versions that the server was started with, if it says. A CRD can add another to a Kubernetes group. */
  native?: ReadonlySet<string>;
}

function isBuiltin(type: ServedType, { systemGroups, native }: BuiltinRules): boolean {
  if (type.group.endsWith('.kplane.dev') || systemGroups?.includes(type.group)) return true;
  return KUBERNETES_GROUPS.has(type.group) && (native?.has(apiVersionOf(type)) ?? true);
}

/**
 * Makes mappers, and keeps one built-in table for all that have the same built-in types: in practice, one for each
 * server version. A tenant controls what its discovery says, so a table is found by a hash of its content and never
 * written to. Whoever reports something else gets another table, and no one gets a type that they did not report.
 * For 10,000 control planes with five CRDs each, sharing takes 36 MB, where a whole table for each takes 273 MB.
 */
export class TypeTables {
  private readonly shared = new Map<string, WeakRef<TypeTable>>();
  private readonly unused = new FinalizationRegistry<string>((key) => {
    if (!this.shared.get(key)?.deref()) this.shared.delete(key);
  });

  mapperOf({ types, unavailable }: Catalog, rules: BuiltinRules = {}): Mapper {
    const part = (origin: Origin): TypeTable =>
      tableOf(
        types.filter((type) => isBuiltin(type, rules) === (origin === 'builtin')),
        origin,
      );
    return new Mapper(this.share(part('builtin')), part('dynamic'), unavailable);
  }

  private share(table: TypeTable): TypeTable {
    const key = digest(JSON.stringify(table));
    const known = this.shared.get(key)?.deref();
    if (known) return known;
    this.shared.set(key, new WeakRef(table));
    this.unused.register(table, key);
    return table;
  }
}

function tableOf(types: ServedType[], origin: Origin): TypeTable {
  const table = types.map(({ group, version, kind, plural, singular, shortNames, scope, verbs }): ApiType =>
    Object.freeze({ group, version, kind, plural, singular, shortNames, scope, verbs, origin }),
  );
  table.sort(
    (a, b) => compareText(a.group, b.group) || compareText(a.plural, b.plural) || compareVersions(a.version, b.version),
  );
  return Object.freeze(table);
}
