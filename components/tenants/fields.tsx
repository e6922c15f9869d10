import type { ReactNode } from 'react';
import type { MemberSubject } from '@/lib/tenants/api';
import { SelectField, TextField, type LabelledProps } from '../ui/field';

export const KIND_NAMES = { User: 'User', Group: 'Group', ServiceAccount: 'Service account' };

export interface SubjectText {
  kind: MemberSubject['kind'];
  text: string;
}

/** A service account is typed as `namespace/name`, or pasted as its user name. */
export function subjectOf({ kind, text }: SubjectText): MemberSubject {
  const name = text.trim();
  const [, namespace, account] = /^(?:system:serviceaccount:)?([^/:]*)[/:](.*)$/.exec(name) ?? [];
  return kind === 'ServiceAccount' ? { kind, namespace, name: account ?? name } : { kind, name };
}

type SubjectProps = Omit<LabelledProps, 'value' | 'onChange'> & {
  value: SubjectText;
  onChange(value: SubjectText): void;
};

export function SubjectFields({ value, onChange, ...field }: SubjectProps): ReactNode {
  return (
    <div className="grid grid-cols-1 gap-4 sm:grid-cols-[minmax(0,1fr)_9rem]">
      <TextField
        {...field}
        placeholder={value.kind === 'ServiceAccount' ? 'namespace/name' : undefined}
        value={value.text}
        onChange={(text) => onChange({ ...value, text })}
      />
      <SelectField
        label="Kind"
        options={Object.entries(KIND_NAMES)}
        value={value.kind}
        onChange={(kind) => onChange({ ...value, kind: kind as SubjectText['kind'] })}
      />
    </div>
  );
}

/** What is not a number is passed on as it is, for the schema to refuse. */
export function quotaOf(text: string): number | string | undefined {
  if (text.trim() === '') return undefined;
  return Number.isNaN(Number(text)) ? text : Number(text);
}

interface QuotaProps extends Omit<LabelledProps, 'label'> {
  /** What leaving it empty gives. Null is no limit. */
  usual: number | null | undefined;
  parent?: string;
}

export function QuotaField({ usual, parent, ...field }: QuotaProps): ReactNode {
  const hint = `How many control planes it and its projects may have.${parent ? " It comes out of the parent's." : ''}`;
  const placeholder = usual === null ? 'No limit' : usual?.toString();
  return <TextField label="Quota" hint={hint} inputMode="numeric" placeholder={placeholder} {...field} />;
}

export const ROLE_HINTS = {
  owner: 'Also manages members, projects and named tokens, here and in every project below.',
  editor: 'Creates, edits and deletes control planes and is admin inside them, here and in every project below.',
  reader: 'Reads what is inside control planes, but not Secrets, here and in every project below.',
  viewer: 'Sees control planes, here and in every project below. Nothing inside them.',
};
