import clsx from 'clsx';
import { Search } from 'lucide-react';
import { useId, type ComponentProps, type ReactNode } from 'react';

const CONTROL =
  'min-w-0 rounded-md border border-edge bg-surface px-2.5 placeholder:font-sans placeholder:text-muted aria-invalid:border-bad';
const VERBATIM = { autoComplete: 'off', autoCapitalize: 'none', spellCheck: false };

export function Input({ className, ...props }: ComponentProps<'input'>): ReactNode {
  return <input {...VERBATIM} className={clsx(CONTROL, 'h-8 w-full font-mono', className)} {...props} />;
}

export function Textarea({ className, ...props }: ComponentProps<'textarea'>): ReactNode {
  return <textarea {...VERBATIM} className={clsx(CONTROL, 'w-full py-1.5 font-mono', className)} {...props} />;
}

export interface SelectProps extends Omit<ComponentProps<'select'>, 'value' | 'onChange' | 'children'> {
  value: string;
  onChange(value: string): void;
  /** Each is a value, or a value with the words to show for it. */
  options: readonly (string | [value: string, words: string])[];
  /** What the empty choice is called, if there is one. */
  none?: string;
}

export function Select({ options, none, onChange, className, ...props }: SelectProps): ReactNode {
  return (
    <select
      className={clsx(CONTROL, 'h-8 w-full', className)}
      onChange={({ target }) => onChange(target.value)}
      {...props}
    >
      {none && <option value="">{none}</option>}
      {options.map((option) => {
        const [value, words] = typeof option === 'string' ? [option, option] : option;
        return (
          <option key={value} value={value}>
            {words}
          </option>
        );
      })}
    </select>
  );
}

export function Form({
  onSubmit,
  ...props
}: Omit<ComponentProps<'form'>, 'onSubmit'> & { onSubmit(): unknown }): ReactNode {
  return <form noValidate {...props} onSubmit={(event) => (event.preventDefault(), onSubmit())} />;
}

type CheckboxProps = Pick<ComponentProps<'input'>, 'children' | 'aria-label'> & {
  value: boolean;
  onChange(value: boolean): void;
};

export function Checkbox({ children, value, onChange, 'aria-label': name }: CheckboxProps): ReactNode {
  return (
    <label className="flex items-start gap-2">
      <input
        type="checkbox"
        className="mt-0.5 size-4 shrink-0 accent-accent"
        checked={value}
        onChange={({ target }) => onChange(target.checked)}
        aria-label={name}
      />
      <span>{children}</span>
    </label>
  );
}

interface ControlProps {
  id: string;
  'aria-describedby': string;
  'aria-invalid': boolean;
}

interface FieldProps {
  label: ReactNode;
  hint?: ReactNode;
  error?: string;
  children(control: ControlProps): ReactNode;
}

export function Field({ label, hint, error, children }: FieldProps): ReactNode {
  const id = useId();
  return (
    <div className="grid grid-cols-1 content-start gap-1">
      <label htmlFor={id} className="font-medium wrap-anywhere">
        {label}
      </label>
      {children({ id, 'aria-describedby': `${id}-note`, 'aria-invalid': Boolean(error) })}
      <p
        id={`${id}-note`}
        className={clsx('text-xs wrap-anywhere whitespace-pre-line empty:hidden', error ? 'text-bad' : 'text-muted')}
      >
        {error ?? hint}
      </p>
    </div>
  );
}

export interface LabelledProps {
  label: ReactNode;
  hint?: ReactNode;
  error?: string;
  value: string;
  onChange(value: string): void;
}

type TextProps = LabelledProps &
  Pick<ComponentProps<'textarea'>, 'rows' | 'placeholder' | 'autoFocus' | 'inputMode'> & { type?: 'date' };

export function TextField({ label, hint, error, onChange, rows, ...rest }: TextProps): ReactNode {
  const bound = { ...rest, onChange: ({ target }: { target: { value: string } }) => onChange(target.value) };
  return (
    <Field label={label} hint={hint} error={error}>
      {(control) => (rows ? <Textarea {...control} {...bound} rows={rows} /> : <Input {...control} {...bound} />)}
    </Field>
  );
}

export function SelectField({ label, hint, error, ...select }: LabelledProps & SelectProps): ReactNode {
  return <Field {...{ label, hint, error }}>{(control) => <Select {...control} {...select} />}</Field>;
}

interface SetProps {
  legend: string;
  options: readonly string[];
  value: string[];
  onChange(value: string[]): void;
}

export function CheckboxSet({ legend, options, value, onChange }: SetProps): ReactNode {
  return (
    <fieldset className="flex min-w-0 flex-wrap content-start gap-x-4 gap-y-1">
      <legend className="mb-1 font-medium">{legend}</legend>
      {options.map((option) => (
        <Checkbox
          key={option}
          value={value.includes(option)}
          onChange={(isOn) => onChange(options.filter((other) => (other === option ? isOn : value.includes(other))))}
        >
          {option}
        </Checkbox>
      ))}
    </fieldset>
  );
}

interface SearchProps {
  /** For a page with more than one thing to search. */
  label?: string;
  placeholder: string;
  value?: string;
  onChange(text: string): void;
  className?: string;
}

export function SearchBox({ label = 'Search', placeholder, value = '', onChange, className }: SearchProps): ReactNode {
  return (
    <div className={clsx('relative', className)}>
      <Search aria-hidden className="pointer-events-none absolute top-2 left-2.5 size-4 text-muted" />
      <Input
        type="search"
        aria-label={label}
        placeholder={placeholder}
        className="pl-8"
        value={value}
        onChange={({ target }) => onChange(target.value)}
      />
    </div>
  );
}
