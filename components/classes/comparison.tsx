import clsx from 'clsx';
import type { ReactNode } from 'react';
import type { ClassDetail } from '@/lib/classes/api';
import { classForm } from '@/lib/classes/form';
import { Card } from '../ui/card';

export function settingsOf({
  spec,
  deletionPolicy,
  hostnameTemplate = '',
  ...limits
}: ClassDetail): Record<string, string> {
  const form = classForm(spec, limits);
  return {
    'On deletion': deletionPolicy + (form.allowDestroy ? '' : ', and never Destroy'),
    Lifetime: [
      form.defaultLifetime && `${form.defaultLifetime} by default`,
      form.maxLifetime && `at most ${form.maxLifetime}`,
    ]
      .filter(Boolean)
      .join(', '),
    Modes: form.modesAllowed.join(', ') || 'Any',
    Hostname: hostnameTemplate,
    Gateway: form.gateway,
    'API server': form.backend,
    'Add-ons': form.addons,
    'Auth model': form.authModel,
    'Default role': form.defaultRole,
  };
}

export function Comparison({ classes }: { classes: ClassDetail[] }): ReactNode {
  const columns = classes.map(settingsOf);
  const cell = 'min-w-36 px-4 py-2 text-left align-top wrap-anywhere';
  return (
    <Card title="Comparison" flush>
      <div tabIndex={0} role="group" aria-label="Settings side by side" className="overflow-x-auto">
        <table className="w-full">
          <thead>
            <tr>
              <td />
              {classes.map(({ name }) => (
                <th key={name} scope="col" className={clsx(cell, 'font-mono font-semibold')}>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {Object.keys(columns[0] ?? {}).map((setting) => {
              const differs = new Set(columns.map((column) => column[setting])).size > 1;
              return (
                <tr key={setting} className={clsx('border-t', differs && 'bg-accent/6')}>
                  <th scope="row" className={clsx(cell, 'font-normal text-muted')}>
                    {setting} {differs && <span className="text-xs text-accent">differs</span>}
                  </th>
                  {columns.map((column, index) => (
                    <td key={index} className={cell}>
                      {column[setting] || <span className="text-muted">None</span>}
                    </td>
                  ))}
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
