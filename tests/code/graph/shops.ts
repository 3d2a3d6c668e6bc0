/**
 * The same small shop in each language: `checkout` calls `Cart.total`, which calls `addTax` from
 * another file and `count` from its base. One test uses `checkout`, and another is unrelated.
 */
const python = {
  "src/shop/__init__.py": "from .cart import Cart\n",
  "src/shop/tax.py":
    'RATE = 2\n\ndef add_tax(amount):\n    """Adds the tax."""\n    return amount * RATE\n',
  "src/shop/base.py": "class Base:\n    def count(self):\n        return 1\n",
  "src/shop/cart.py": `from . import base
from shop.tax import add_tax as taxed

class Cart(base.Base):
    items = 0

    def total(self):
        # count() is inherited.
        return taxed(self.count())

def checkout():
    cart = Cart()
    return cart.total()
`,
  "tests/test_buying.py": "import shop.cart\n\ndef test_buys():\n    assert shop.cart.checkout()\n",
  "tests/test_other.py": 'def test_other():\n    assert "add_tax(1)"\n',
};

const javascript = {
  "src/tax.js": `const RATE = 2;

/** Adds the tax. */
function addTax(amount) {
  return amount * RATE;
}
module.exports = { addTax };
`,
  "src/base/index.js": "module.exports = class Base {\n  count() {\n    return 1;\n  }\n};\n",
  "src/cart.js": `const Base = require("./base");
const { addTax: taxed } = require("./tax");

class Cart extends Base {
  items = 0;
  total() {
    return taxed(this.count());
  }
}

exports.checkout = () => new Cart().total();
`,
  "test/buying.js":
    'const cart = require("../src/cart");\nit("buys", () => {\n  cart.checkout();\n});\n',
  "test/other.js": 'it("other", () => {\n  "addTax(1)";\n});\n',
};

const typescript = {
  "src/tax.ts": `export const RATE = 2;

/**
 * Adds the tax.
 */
export const addTax = (amount: number): number => {
  return amount * RATE;
};
`,
  "src/index.ts": 'export * from "./tax.js";\n',
  "src/base.ts": "export default class Base<T> {\n  count(): number {\n    return 1;\n  }\n}\n",
  "src/cart.tsx": `import Base from "@/base";
import { addTax } from "./index.ts";

export class Cart extends Base<string> {
  private items = 0;
  total(): number {
    return addTax(this.count());
  }
}

export function checkout(cart: Cart) {
  return <b>{cart?.total()}</b>;
}
`,
  "src/buying.test.ts":
    'import * as shop from "./cart";\ntest("buys", () => {\n  shop.checkout(cart);\n});\n',
  "src/other.test.ts": 'test("other", () => {\n  "addTax(1)";\n});\n',
};

const go = {
  "go.mod": "module example.com/shop\n",
  "tax/tax.go": `package tax

const RATE = 2

// Adds the tax.
func AddTax(amount int) int {
\treturn amount * RATE
}
`,
  "base.go": "package shop\n\ntype Base struct{}\n\nfunc (b Base) count() int {\n\treturn 1\n}\n",
  "cart.go": `package shop

import "example.com/shop/tax"

type Cart struct {
\t*Base
\titems int
}

func (c *Cart) total() int {
\treturn tax.AddTax(c.count())
}

func checkout() int {
\treturn new(Cart).
\t\ttotal()
}
`,
  "buying_test.go": "package shop\n\nfunc TestBuys(t *testing.T) {\n\tcheckout()\n}\n",
  "other_test.go": 'package shop\n\nfunc TestOther(t *testing.T) {\n\tt.Log("AddTax(1)")\n}\n',
};

const rust = {
  "Cargo.toml": '[package]\nname = "my-shop"\n',
  "src/lib.rs": "mod base;\npub mod cart;\nmod tax;\n",
  "src/tax.rs": `const RATE: u32 = 2;

/// Adds the tax.
#[inline]
pub fn add_tax(amount: u32) -> u32 {
    return amount * RATE;
}
`,
  "src/base/mod.rs": "pub trait Base {\n    fn count(&self) -> u32 {\n        1\n    }\n}\n",
  "src/cart.rs": `use crate::{base::Base, tax};

pub struct Cart {
    items: u32,
}

impl Base for Cart {}

impl Cart {
    fn total(&self) -> u32 {
        tax::add_tax(self.count())
    }
}

pub fn checkout(cart: &Cart) -> u32 {
    Cart::total(cart)
}
`,
  "tests/buying.rs":
    "use my_shop::cart::checkout;\n\n#[test]\nfn buys() {\n    assert_eq!(checkout(&CART), 2);\n}\n",
  "tests/other.rs": '#[test]\nfn other() {\n    "add_tax(1)";\n}\n',
};

const java = {
  "src/main/java/shop/tax/Tax.java": `package shop.tax;

public class Tax {
  static final int RATE = 2;

  /** Adds the tax. */
  public static int addTax(int amount) {
    return amount * RATE;
  }
}
`,
  "src/main/java/shop/Base.java":
    "package shop;\n\nclass Base {\n  int count() {\n    return 1;\n  }\n}\n",
  "src/main/java/shop/Cart.java": `package shop;

import static shop.tax.Tax.addTax;

class Cart extends Base {
  private int items;

  int total() {
    return addTax(count());
  }

  static int checkout() {
    return new Cart().total();
  }
}
`,
  "src/test/java/shop/BuyingTest.java":
    "package shop;\n\nclass BuyingTest {\n  @Test\n  void buys() {\n    Cart.checkout();\n  }\n}\n",
  "src/test/java/shop/OtherTest.java":
    'package shop;\n\nclass OtherTest {\n  @Test\n  void other() {\n    log("addTax(1)");\n  }\n}\n',
};

function shop(language: string, files: Record<string, string>, addTax: string) {
  const pathOf = (pattern: RegExp) => Object.keys(files).find((path) => pattern.test(path)) ?? "";
  const paths = { tax: pathOf(/tax\.\w+$/i), cart: pathOf(/cart\./i), test: pathOf(/buying/i) };
  return { language, files, addTax, paths };
}

export const SHOPS = [
  shop("Python", python, "add_tax"),
  shop("JavaScript", javascript, "addTax"),
  shop("TypeScript", typescript, "addTax"),
  shop("Go", go, "AddTax"),
  shop("Rust", rust, "add_tax"),
  shop("Java", java, "addTax"),
];
