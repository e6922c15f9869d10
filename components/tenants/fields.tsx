import { useId, type ReactNode } from 'react';
import { ROLE_ALLOWS } from '@/lib/rbac/roles';
import type { MemberSubject } from '@/lib/tenants/api';
import type { MemberRole } from '@/lib/tenants/kinds';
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

interface RoleProps<Role extends MemberRole> {
  /** The highest first. */
  options: readonly Role[];
  value: Role;
  onChange(role: NoInfer<Role>): void;
}

/** Every role at once with what it allows, since their names alone do not tell them apart. */
export function RoleField<Role extends MemberRole>({ options, value, onChange }: RoleProps<Role>): ReactNode {
  const name = useId();
  return (
    <fieldset className="grid min-w-0 gap-1">
      <legend className="mb-1 font-medium">Role</legend>
      <div className="divide-y overflow-hidden rounded-md border border-edge">
        {options.toReversed().map((role) => (
          <label
            key={role}
            className="grid cursor-pointer grid-cols-[auto_3.5rem_minmax(0,1fr)] items-start gap-x-2.5 px-3 py-2 hover:bg-raised/60 has-checked:bg-accent/6"
          >
            <input
              type="radio"
              name={name}
              aria-label={role}
              aria-describedby={`${name}-${role}`}
              className="mt-0.5 size-4 accent-accent"
              checked={role === value}
              onChange={() => onChange(role)}
            />
            <span className="font-medium capitalize">{role}</span>
            <span id={`${name}-${role}`} className="text-muted">
              Can {ROLE_ALLOWS[role]}.
            </span>
          </label>
        ))}
      </div>
      <p className="text-xs text-muted">The role also holds in every project of this tenant.</p>
    </fieldset>
  );
}
