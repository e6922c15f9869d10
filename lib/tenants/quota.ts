import { AppError } from '../errors';
import { MANAGED_BY } from '../kube/object';
import { parseCount, QUOTA_NAME, quotaKey, QUOTAS, type ResourceQuota } from '../kube/quota';
import { typeMeta } from '../kube/resources';
import { plural } from '../numbers';
import { CONTROL_PLANES } from '../schemas/kinds';
import { isClosing, type Tree } from './tree';

/*
 * A tenant's quota covers its whole subtree. Each project's comes out of it, and what is left is the ResourceQuota in
 * its own namespace. So the ResourceQuotas of a tree add up to the quota at its top.
 */

const KEY = quotaKey(CONTROL_PLANES);
const DEFAULT_SHARE = 5;

/** How many control planes one namespace holds. */
export type UsedIn = (namespace: string) => number;

export function sharesOf(tree: Tree, name: string): number {
  return tree.holders(name).reduce((sum, { quota = 0 }) => sum + quota, 0);
}

/** How many control planes its own namespace may hold. Undefined is no limit. */
export function allowanceOf(tree: Tree, name: string): number | undefined {
  const entry = tree.get(name);
  if (entry && isClosing(entry)) return 0;
  return entry?.quota === undefined ? undefined : Math.max(0, entry.quota - sharesOf(tree, name));
}

/** Without a limit it only carries its annotations. */
export function quotaObject(
  namespace: string,
  limit: number | undefined,
  annotations?: Record<string, string>,
): ResourceQuota {
  return {
    ...typeMeta(QUOTAS),
    metadata: { name: QUOTA_NAME, namespace, labels: { ...MANAGED_BY }, annotations },
    spec: limit === undefined ? {} : { hard: { [KEY]: String(limit) } },
  };
}

export interface QuotaFigures {
  wanted?: number;
  /** Admission goes by the status, which the controller manager fills a moment after the spec changes. */
  enforced?: number;
  used?: number;
}

export function figuresOf(quota: ResourceQuota | undefined): QuotaFigures {
  const read = (list?: Record<string, string>): number | undefined => (list?.[KEY] ? parseCount(list[KEY]) : undefined);
  return { wanted: read(quota?.spec?.hard), enforced: read(quota?.status?.hard), used: read(quota?.status?.used) };
}

/**
 * The limit to write now. It shrinks at once, and grows only by what the rest of its tree has really given up:
 * otherwise a create in the parent and another in the project could both use the place that is passing between them.
 */
export function limitNow(tree: Tree, name: string, figures: (name: string) => QuotaFigures): number | undefined {
  const allowance = allowanceOf(tree, name);
  const current = figures(name).wanted ?? 0;
  if (allowance === undefined || allowance <= current) return allowance;
  const top = tree.line(name).findLast(({ quota }) => quota !== undefined)?.name ?? name;
  const outstanding = tree.subtree(top).reduce((sum, other) => {
    const { wanted = 0, enforced = 0, used = 0 } = other.name === name ? {} : figures(other.name);
    return sum + Math.max(0, Math.max(wanted, enforced, used) - (allowanceOf(tree, other.name) ?? Infinity));
  }, 0);
  return Math.max(current, allowance - outstanding);
}

/** For a project that asks for no particular share of a limited parent: half of what is free, up to five. */
export function defaultShare(tree: Tree, parent: string | undefined, used: number): number | undefined {
  const allowance = parent === undefined ? undefined : allowanceOf(tree, parent);
  return allowance === undefined ? undefined : Math.min(DEFAULT_SHARE, Math.ceil(Math.max(0, allowance - used) / 2));
}

/** What to tell whoever asked for no particular share, if that has come to nothing. */
export function emptyShareWarnings(asked: number | null | undefined, given: number | undefined): string[] {
  const warning =
    "Its parent has nothing to spare, so its quota is 0 and it can hold no control plane. Raise the parent's quota or lower another project's, and then give it a share.";
  return asked === undefined && given === 0 ? [warning] : [];
}

const refusal = (message: string): AppError => new AppError('QuotaExceeded', message, { field: 'quota' });

/** Throws if the tenant's quota in `after` does not fit. */
export function checkQuota(before: Tree, after: Tree, name: string, usedIn: UsedIn): void {
  const { quota, parent: parentName } = after.get(name) ?? {};
  const parent = after.get(parentName);
  if (quota === undefined) {
    if (parent?.quota !== undefined) throw refusal(`${parent.name} has a quota, so each of its projects needs one.`);
    return;
  }

  if (quota < (before.get(name)?.quota ?? Infinity)) {
    const unlimited = after.holders(name).find((child) => child.quota === undefined);
    if (unlimited) throw refusal(`Give the project ${unlimited.name} a quota first: it has none, so ${name} cannot.`);
    const [used, shares] = [usedIn(name), sharesOf(after, name)];
    if (quota < used + shares) {
      throw refusal(
        `${name} needs a quota of at least ${used + shares}, not ${quota}: it has ${plural(used, 'control plane')}, ` +
          `and its projects hold ${shares}.`,
      );
    }
  }

  if (parent?.quota === undefined || sharesOf(after, parent.name) <= sharesOf(before, parent.name)) return;
  const [used, others] = [usedIn(parent.name), sharesOf(after, parent.name) - quota];
  if (used + others + quota > parent.quota) {
    throw refusal(
      `${parent.name} can spare ${Math.max(0, parent.quota - used - others)} of its quota of ${parent.quota}, not ` +
        `${quota}: it has ${plural(used, 'control plane')}, and its other projects hold ${others}.`,
    );
  }
}

/** The API server's refusal of a control plane, in plain words. Undefined for any other message. */
export function explainQuotaRefusal(message: string): AppError | undefined {
  const [, used, limit] =
    /exceeded quota: .* used: count\/controlplanes\.[^=]+=(\w+), limited: [^=]+=(\w+)$/.exec(message) ?? [];
  if (used && limit) {
    const figures = `${parseCount(used)} of ${plural(parseCount(limit), 'control plane')}`;
    return new AppError('QuotaExceeded', `The tenant's quota is used up: ${figures}. Delete one, or ask for more.`);
  }
  if (!message.includes('status unknown for quota')) return undefined;
  return new AppError('Unavailable', "Kubernetes has not counted the tenant's new quota yet. Try again in a moment.");
}
