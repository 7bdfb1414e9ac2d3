// Serializes a form: times in UTC, files as data: URLs, and empty values omitted.

export async function readFormValues(form) {
  const values = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    if (value === "" || value.size === 0) continue;
    const control = form.elements[name];
    if (value instanceof File) values.append(name, await readAsDataURL(value));
    else if (control.type !== "datetime-local") values.append(name, value);
    else if (control.offsetParent) values.append(name, new Date(value).toISOString());
  }
  return values;
}

function readAsDataURL(file) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result), onerror: reject });
    reader.readAsDataURL(file);
  });
}
