// The API key: where it is kept, and the dialog that asks for it.

const ITEM = "rotome-key";
const [dialog, input, remember, error] = ["key-dialog", "key", "remember-key", "key-error"].map(
  (id) => document.getElementById(id),
);

export const storedKey = () => sessionStorage.getItem(ITEM) ?? localStorage.getItem(ITEM) ?? "";

export function askForKey(wasRefused) {
  error.textContent = wasRefused ? "This key is unknown or revoked." : "";
  input.ariaInvalid = String(wasRefused);
  if (dialog.open) return;
  input.value = storedKey();
  remember.checked = localStorage.getItem(ITEM) !== null;
  dialog.showModal();
}

export function whenKeyIsSaved(then) {
  dialog.querySelector("form").addEventListener("submit", (event) => {
    event.preventDefault();
    for (const storage of [sessionStorage, localStorage]) storage.removeItem(ITEM);
    const key = input.value.trim();
    if (key) (remember.checked ? localStorage : sessionStorage).setItem(ITEM, key);
    dialog.close();
    then();
  });
}

document.getElementById("open-key").addEventListener("click", () => askForKey(false));
document.getElementById("close-key").addEventListener("click", () => dialog.close());
