import unicodedata

import pytest

from doxa.text.secrets import mask, mask_value

PASSWORDS = """\
mi contraseña es {}
La contrasena del wifi de casa es {}, creo
Mi clave es {}
cambié mi contraseña a {}
Le mot de passe du wifi, c'est {}
Ich habe mein Passwort auf {} geändert
мой пароль от почты {}
mat khau cua toi la {}
A minha senha é {}.
minha senha e {}
Mon mot de passe est {}
Mot de passe : {}
Mein Passwort ist {}
Das Adminkennwort für db01 lautet jetzt {}.
La mia password è {}
Mijn wachtwoord is {}
Moje hasło to {}
Şifrem {}
ŞİFRE: {}
Мой пароль {}
Пароль от почты — {}
Мій пароль: {}
كلمة المرور الخاصة بي هي {}
كلمة السر {}
मेरा पासवर्ड {} है
Kata sandi saya adalah {}
password wifi saya {}
Mật khẩu wifi của tôi là {}
我的密码是{}，请记住
密碼：{}
私のパスワードは{}です
パスワードを{}に変更した
제 비밀번호는 {}입니다""".splitlines()
OTHERS = [
    ("mi contraseña es {}", "mariposa", "password"),
    ("mi contraseña es {} y mi usuario es ana", "Tejón#Azul!", "password"),
    ("Das Passwort ist {}.", "Sonnenblume", "password"),
    ("Mon mot de passe est « {} »", "loutre bleue", "password"),
    ("Мой пароль: {}", "солнышко", "password"),
    ("密码是{}", "sunshine", "password"),
    ("मेरा पासवर्ड {} है", "sunshine", "password"),
    ("senha: {}", "4921", "password"),
    ("my PIN is {}", "4921", "PIN"),
    ("my pin's {} if you need it", "4921", "PIN"),
    ("The PIN for the garage door is {}.", "492133", "PIN"),
    ("I changed my pin to {} today", "4921", "PIN"),
    ('{{"pin": "{}"}}', "4921", "PIN"),
    ("SIM_PIN={}", "4921", "PIN"),
    ("Meine PIN lautet {}", "4921", "PIN"),
    ("el pin de mi tarjeta es {}", "4921", "PIN"),
    ("Мой пин-код {}", "4921", "PIN"),
    ("PIN kodum {}'dir", "4921", "PIN"),
    ("暗証番号は{}です", "４９２１", "PIN"),
    ("我的PIN码是{}", "4921", "PIN"),
    ("الرقم السري هو {}", "٤٩٢١", "PIN"),
    ("cvv {}", "737", "security code"),
    ("exp 12/29, CVC: {}.", "7373", "security code"),
    ("El código de seguridad es {}", "737", "security code"),
]
ORDINARY = """\
la contraseña es incorrecta
Mi contraseña es incorrecta. Mi contraseña es muy larga y la contraseña es de 12 caracteres.
La clave es practicar, y la clave primaria es user_id2
Esqueci minha senha e login.
A senha é obrigatória. Minha senha é fraca.
Mon mot de passe est expiré. Le mot de passe est stocké dans 1Password.
Mein Passwort ist abgelaufen. Das Passwort für db01 ist falsch. Das Passwort ist Pflicht.
La mia password è scaduta. La parola è bellissima.
Mijn wachtwoord is verlopen.
Mein Passwort auf server01 ist abgelaufen
Moje hasło jest nieprawidłowe.
Şifrem yanlış. Şifre en az 8 karakter olmalı.
Мой пароль устарел. Пароль от Gmail не работает. Пароль — это секрет.
Мій пароль не працює
كلمة المرور غير صحيحة
मेरा पासवर्ड गलत है
Kata sandi saya salah
Mật khẩu là bắt buộc
密码是错误的，密码是8位，密码是bcrypt加密的，密码是2024年设置的
パスワードは1Passwordに保存。パスワードは8文字以上です。
비밀번호는 8자 이상입니다
Contraseña cambiada: 2024-03-01
senha = os.environ['SENHA']
contraseña: ${DB_PW}
pin 13 drives the LED
pin numpy to 1.26
Pin ubuntu to 2204, and pin tzdata to 2024.1
The pin is 2024.1, and the PIN is 4 digits long
Shipping 4921, spin 1200, pin issue 4921
Deliver to 4 Lake Road, PIN 560001
The CVV is 3 digits, and is never stored""".splitlines()


@pytest.mark.parametrize(
    ("form", "secret", "kind"),
    [(form, "fakeTejon99", "password") for form in PASSWORDS] + OTHERS,
)
@pytest.mark.parametrize("normal", ["NFC", "NFD"])
def test_a_secret_that_a_sentence_tells_is_masked(form, secret, kind, normal):
    form = unicodedata.normalize(normal, form.replace("İ", "I") if normal == "NFD" else form)
    masked = form.format("[secret]")
    assert mask(form.format(secret)) == (masked, [kind])
    assert mask(masked) == (masked, [])


@pytest.mark.parametrize("text", ORDINARY)
def test_a_sentence_about_a_secret_is_left_alone(text):
    assert mask(text) == (text, [])


@pytest.mark.parametrize(
    ("name", "value", "kinds"),
    [
        ("contraseña", "dos palabras", ["password"]),
        ("密码", "sunshine", ["password"]),
        ("card_pin", "4921", ["PIN"]),
        ("CVV", "737", ["security code"]),
        ("pin", "13", []),
        ("shipping", "4921", []),
        ("clave", "api.port", []),
    ],
)
def test_an_attribute_is_masked_by_its_name_in_any_language(name, value, kinds):
    assert mask_value(name, value) == ("[secret]" if kinds else value, kinds)
