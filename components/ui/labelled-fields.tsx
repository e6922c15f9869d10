import type { ComponentProps, ReactNode } from 'react';
import { Checkbox, Field, Input, Select, Textarea } from './field';

export interface LabelledProps {
  label: ReactNode;
  hint?: ReactNode;
  error?: string;
  value: string;
  onChange(value: string): void;
}

type TextProps = LabelledProps & Pick<ComponentProps<'textarea'>, 'rows' | 'placeholder' | 'autoFocus' | 'inputMode'>;

export function TextField({ label, hint, error, onChange, rows, ...rest }: TextProps): ReactNode {
  const bound = { ...rest, onChange: ({ target }: { target: { value: string } }) => onChange(target.value) };
  return (
    <Field label={label} hint={hint} error={error}>
      {(control) => (rows ? <Textarea {...control} {...bound} rows={rows} /> : <Input {...control} {...bound} />)}
    </Field>
  );
}

interface SelectProps extends LabelledProps {
  options: readonly string[];
  /** What the empty choice is called, if there is one. */
  none?: string;
}

export function SelectField({ value, onChange, options, none, ...field }: SelectProps): ReactNode {
  return (
    <Field {...field}>
      {(control) => (
        <Select {...control} value={value} onChange={({ target }) => onChange(target.value)}>
          {none && <option value="">{none}</option>}
          {options.map((option) => (
            <option key={option}>{option}</option>
          ))}
        </Select>
      )}
    </Field>
  );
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
