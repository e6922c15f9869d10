import clsx from 'clsx';
import type { ReactNode } from 'react';
import type { Names } from '@/lib/control-planes/names';
import { LABEL_LIMIT } from '@/lib/kube/dns';
import type { GeneratedName, NamePart, PartRole } from '@/lib/names/api';
import { plural } from '@/lib/numbers';
import { CopyButton } from '../ui/identifier';

const ROLES: Record<PartRole, { word?: string; text: string; bar: string }> = {
  prefix: { word: 'prefix', text: 'bg-raised text-muted', bar: 'bg-edge' },
  namespace: { word: 'tenant', text: 'bg-info/10 text-info', bar: 'bg-info' },
  name: { word: 'name', text: 'bg-accent/10 text-accent', bar: 'bg-accent' },
  path: { word: 'chosen path', text: 'bg-accent/10 text-accent', bar: 'bg-accent' },
  hash: { word: 'hash', text: 'bg-warn/10 text-warn', bar: 'bg-warn' },
  literal: { text: 'text-muted', bar: 'bg-edge' },
};

interface Props {
  title: string;
  name: GeneratedName;
  /** For a hostname, whose limit is on each label and not on the whole. */
  dotted?: boolean;
}

/** A generated name drawn in its parts, with what was cut, and its length against the limit. */
export function Anatomy({ title, name: { value, parts }, dotted }: Props): ReactNode {
  const length = dotted ? Math.max(...value.split('.').map((label) => label.length)) : value.length;
  const kept = parts.filter(({ cut }) => !cut);
  const cutLength = parts.reduce((sum, { cut, text }) => sum + (cut ? text.length : 0), 0);
  const roles = [...new Set(kept.map(({ role }) => role))].filter((role) => ROLES[role].word);
  const segments: NamePart[] = dotted ? [{ role: 'literal', text: ' '.repeat(length) }] : kept;

  return (
    <figure aria-label={title} className="grid min-w-0 grid-cols-1 content-start gap-1.5">
      <figcaption className="flex items-center gap-1">
        <span className="font-medium">{title}</span>
        <CopyButton value={value} />
        <span
          className={clsx(
            'ml-auto text-xs whitespace-nowrap tabular-nums',
            length > LABEL_LIMIT ? 'text-bad' : 'text-muted',
          )}
        >
          {dotted && 'longest label '}
          {length} / {LABEL_LIMIT}
        </span>
      </figcaption>
      <p className="font-mono leading-6 break-all">
        {parts.map(({ role, text, cut }, index) =>
          cut ? (
            <del
              key={index}
              title="This part was cut off to fit the limit"
              className="text-muted decoration-bad select-none"
            >
              {text}
            </del>
          ) : (
            <span
              key={index}
              title={ROLES[role].word}
              className={clsx('rounded-xs py-0.5', ROLES[role].text, role === 'hash' && 'whitespace-nowrap')}
            >
              {text}
            </span>
          ),
        )}
      </p>
      <div aria-hidden className="flex h-1 overflow-hidden rounded-full bg-raised">
        {segments.map(({ role, text }, index) => (
          <div
            key={index}
            className={clsx('shrink-0', ROLES[role].bar)}
            style={{ width: `${(text.length / LABEL_LIMIT) * 100}%` }}
          />
        ))}
      </div>
      <p className="flex flex-wrap gap-x-3 text-xs text-muted">
        {roles.map((role) => (
          <span key={role} className="flex items-center gap-1.5">
            <span className={clsx('size-2 rounded-xs', ROLES[role].bar)} />
            {ROLES[role].word}
          </span>
        ))}
        {cutLength > 0 && <span>{plural(cutLength, 'character')} cut</span>}
      </p>
    </figure>
  );
}

export function NameSet({ names }: { names: Partial<Names> }): ReactNode {
  const { managementNamespace, clusterPath, kubeconfigSecret, hostname } = names;
  return (
    <div className="grid grid-cols-1 gap-5">
      {managementNamespace && <Anatomy title="Management namespace" name={managementNamespace} />}
      {clusterPath && <Anatomy title="Cluster path" name={clusterPath} />}
      {kubeconfigSecret && <Anatomy title="Kubeconfig Secret" name={kubeconfigSecret} />}
      {hostname && <Anatomy title="Hostname" name={hostname} dotted />}
    </div>
  );
}
