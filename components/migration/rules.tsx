import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { labelFault } from '@/lib/kube/dns';
import type { Draft, Rule } from '@/lib/migration/assign';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Input, TextField } from '../ui/field';
import type { EditDraft } from './use-draft';

export function Rules({ draft: { rules, defaultNamespace }, edit }: { draft: Draft; edit: EditDraft }): ReactNode {
  const add = (rule: Rule): void => edit({ rules: [...rules, rule] });
  const fault = defaultNamespace && labelFault(defaultNamespace);
  const buttons = (
    <div className="flex gap-1">
      <Button tone="quiet" onClick={() => add({ by: 'label', key: '' })}>
        <Plus /> Label rule
      </Button>
      <Button tone="quiet" onClick={() => add({ by: 'prefix', prefix: '', namespace: '' })}>
        <Plus /> Prefix rule
      </Button>
    </div>
  );
  return (
    <Card title="Rules" action={buttons}>
      {rules.map((rule, index) => (
        <div key={index} className="flex items-center gap-2">
          <RuleFields rule={rule} onChange={(changed) => edit({ rules: rules.with(index, changed) })} />
          <Button
            tone="quiet"
            aria-label={`Remove rule ${index + 1}`}
            onClick={() => edit({ rules: rules.toSpliced(index, 1) })}
          >
            <X />
          </Button>
        </div>
      ))}
      <TextField
        label="Default namespace"
        hint="A choice in the table wins, then the first rule that fits, then this. Objects that nothing uses go here too."
        error={fault ? `It ${fault}.` : undefined}
        value={defaultNamespace}
        onChange={(text) => edit({ defaultNamespace: text.trim() })}
      />
    </Card>
  );
}

function RuleFields({ rule, onChange }: { rule: Rule; onChange(rule: Rule): void }): ReactNode {
  const input = (label: string, value: string, change: (value: string) => Rule): ReactNode => (
    <span className="min-w-24 flex-1">
      <Input
        aria-label={label}
        placeholder={label}
        value={value}
        onChange={({ target }) => onChange(change(target.value.trim()))}
      />
    </span>
  );
  return (
    <div className="flex flex-1 flex-wrap items-center gap-2">
      {rule.by === 'label' ? (
        <>The namespace is the value of {input('Label key', rule.key, (key) => ({ ...rule, key }))}</>
      ) : (
        <>
          Names that begin with {input('Name prefix', rule.prefix, (prefix) => ({ ...rule, prefix }))}
          go to {input('Target namespace', rule.namespace, (namespace) => ({ ...rule, namespace }))}
        </>
      )}
    </div>
  );
}
