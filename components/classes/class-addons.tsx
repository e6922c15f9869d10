import Link from 'next/link';
import { useState, type ReactNode } from 'react';
import { addonPage } from '@/lib/paths';
import { useCall } from '../api/client';
import { CheckboxSet } from '../ui/field';

/** Undefined while it is not known which add-ons there are. */
function useAddonNames(): string[] | undefined {
  const { data } = useCall('GET /addons', {}, { meta: { follows: 'session' } });
  return data && !data.unavailable ? data.items.map(({ name }) => name) : undefined;
}

export function AddonNames({ names }: { names: string[] }): ReactNode {
  const known = useAddonNames();
  return names.map((name) => (
    <span key={name} className="mr-3">
      {known?.includes(name) ? (
        <Link href={addonPage(name)} prefetch={false} className="font-mono link">
          {name}
        </Link>
      ) : (
        <>
          <code>{name}</code> {known && <span className="text-warn">(does not exist)</span>}
        </>
      )}
    </span>
  ));
}

export function AddonsField({ value, onChange }: { value: string[]; onChange(value: string[]): void }): ReactNode {
  const known = useAddonNames();
  // A name that no add-on has stays on offer after it has been cleared.
  const [named] = useState(value);
  const options = [...new Set([...named, ...(known ?? []), ...value])];
  const missing = known ? value.filter((name) => !known.includes(name)) : [];
  return (
    <div className="grid gap-1 wrap-anywhere">
      <CheckboxSet legend="Add-ons" options={options} value={value} onChange={onChange} />
      <p className="text-xs text-muted">
        {options.length === 0
          ? 'There is none to choose. Platform admins write them on the Add-ons page.'
          : 'Its control planes get these, including those that exist already.'}{' '}
        {missing.length > 0 && <span className="text-warn">No add-on is named {missing.join(' or ')}.</span>}
      </p>
    </div>
  );
}
