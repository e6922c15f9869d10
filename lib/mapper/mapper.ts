import { AppError } from '../errors';
import { qualifiedName } from '../kube/resources';
import { apiVersionOf, splitApiVersion, type ApiType, type ServedType, type TypeTable } from './type';

type Test = (type: ApiType) => boolean;

const CANDIDATES_NAMED = 20;

/** Maps kinds to resources and back for one cluster. It never changes: new discovery makes a new one. */
export class Mapper {
  constructor(
    /** Shared with every cluster that has the same built-in types. */
    readonly builtin: TypeTable,
    readonly dynamic: TypeTable,
    /** The group versions whose discovery failed, so that their types are unknown. */
    readonly unavailable: readonly string[] = [],
  ) {}

  /** Every version of every type. */
  all(): ApiType[] {
    return [...this.builtin, ...this.dynamic];
  }

  /** Each type once, in its default version, as `kubectl api-resources` lists them. */
  preferred(): ApiType[] {
    return firstVersions(this.all());
  }

  /** From a resource to its kind and scope. Without a version it gives the default one. */
  find({ group, version, plural }: { group: string; version?: string; plural: string }): ApiType | undefined {
    return this.first(
      (type) => type.plural === plural && type.group === group && (!version || type.version === version),
    );
  }

  /** From a manifest's `apiVersion` and `kind`, spelled exactly, to its resource and scope. */
  forKind(apiVersion: string, kind: string): ApiType {
    const found = this.first((type) => type.kind === kind && apiVersionOf(type) === apiVersion);
    if (found) return found;
    const { group } = splitApiVersion(apiVersion);
    const served = this.first((type) => type.kind === kind && type.group === group);
    const hint = served ? ` It is served as ${apiVersionOf(served)}.` : undefined;
    throw this.unknown(`There is no kind "${kind}" in "${apiVersion}".`, kind, hint);
  }

  /** Takes what kubectl takes: `deploy`, `Deployment`, `deployments.apps` or `deployments.v1.apps`. */
  resolve(text: string): ApiType {
    const [name = '', ...qualifiers] = text.trim().toLowerCase().split('.');
    const spellings: Test[] = [
      (type) => type.plural === name,
      (type) => type.singular === name || type.kind.toLowerCase() === name,
      (type) => type.shortNames.includes(name),
    ];
    for (const isIn of readingsOf(qualifiers)) {
      for (const table of [this.builtin, this.dynamic]) {
        for (const isNamed of spellings) {
          const matches = firstVersions(table.filter((type) => isNamed(type) && isIn(type)));
          // The core group has no name to be asked for by, so `events` must mean its Events.
          const chosen = matches.length === 1 ? matches[0] : matches.find(({ group }) => group === '');
          if (chosen) return chosen;
          if (matches.length > 1) throw ambiguous(text, matches);
        }
      }
    }
    throw this.unknown(`There is no type "${text}".`, name);
  }

  private first(test: Test): ApiType | undefined {
    return this.builtin.find(test) ?? this.dynamic.find(test);
  }

  private unknown(opening: string, name: string, hint?: string): AppError {
    const candidates = nearMatches(name, this.preferred());
    const near = candidates.length > 0 ? ` Did you mean ${candidates.join(' or ')}?` : '';
    const silent = this.unavailable.slice(0, 3).join(', ');
    const caveat = silent && ` It may be in an API that is not answering, such as ${silent}.`;
    return new AppError('UnknownType', opening + (hint ?? near) + caveat, { candidates });
  }
}

/** What may follow a name, in the order that kubectl tries: a version and group, a group, the start of a group. */
function readingsOf(qualifiers: string[]): Test[] {
  const whole = qualifiers.join('.');
  if (whole === '') return [() => true];
  const [version] = qualifiers;
  const group = qualifiers.slice(1).join('.');
  return [
    (type) => type.version === version && type.group === group,
    (type) => type.group === whole,
    (type) => type.group.startsWith(whole),
  ];
}

function firstVersions(types: ApiType[]): ApiType[] {
  const seen = new Set<string>();
  return types.filter((type) => !seen.has(qualifiedName(type)) && seen.add(qualifiedName(type)));
}

function ambiguous(text: string, matches: ApiType[]): AppError {
  const candidates = matches.slice(0, CANDIDATES_NAMED).map(qualifiedName);
  return new AppError('AmbiguousType', `"${text}" could mean ${candidates.join(' or ')}. Add the group.`, {
    candidates,
  });
}

const OFFERED = 5;
const MAX_EDITS = 2;

/** The types that a mistyped name may have meant, closest first. */
function nearMatches(name: string, types: readonly ServedType[]): string[] {
  const wanted = name.toLowerCase();
  // Two edits turn any short word into any other.
  const allowed = Math.min(MAX_EDITS, Math.floor(wanted.length / 3));
  const distanceTo = (known: string): number => {
    const edits = Math.abs(known.length - wanted.length) > allowed ? Infinity : editDistance(wanted, known);
    if (edits <= allowed) return edits;
    return allowed > 0 && known.includes(wanted) ? MAX_EDITS + 1 : Infinity;
  };
  return types
    .map((type) => ({
      type,
      distance: Math.min(...[...new Set([type.plural, type.singular, type.kind.toLowerCase()])].map(distanceTo)),
    }))
    .filter(({ distance }) => distance < Infinity)
    .sort((a, b) => a.distance - b.distance)
    .slice(0, OFFERED)
    .map(({ type }) => qualifiedName(type));
}

function editDistance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let line = 0; line < a.length; line++) {
    const row = [line + 1];
    for (let column = 0; column < b.length; column++) {
      const replaced = (above[column] ?? 0) + Number(a[line] !== b[column]);
      row.push(Math.min(replaced, (above[column + 1] ?? 0) + 1, (row[column] ?? 0) + 1));
    }
    above = row;
  }
  return above[b.length] ?? 0;
}
